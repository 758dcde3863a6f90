test_that("missing values and factor levels survive both ways", {
    table <- data.frame(
        number = c(0.1 + 0.2, NA, -Inf), whole = c(NA, 0L, 7L),
        flag = c(TRUE, NA, FALSE), text = c("NA", NA, "\u00e9 \"\n\U1F9EC"),
        empty = "",
        grade = ordered(c("low", NA, "low"), c("low", "NA", "high")),
        row.names = c("x", "NA", "z")
    )
    expect_identical(thereAndBack(table), table)
    expect_identical(thereAndBack(table[1, ]), table[1, ])
    expect_identical(dim(thereAndBack(table[0, ])), c(0L, 6L))
})

test_that("scalars, arrays and nested lists keep their form", {
    value <- list(
        scalar = 2, one = array(2L, 1), none = character(), absent = NULL,
        cube = array(seq_len(24) / 7, 2:4),
        flags = matrix(c(TRUE, FALSE), 2, 3),
        single = structure(c(0.5, NA), dtype = "float32"),
        nested = list(a = list(b = strrep("long", 1e4)))
    )
    expect_identical(thereAndBack(value), value)
})

test_that("text in another encoding arrives as the same text", {
    expect_identical(thereAndBack(iconv("\u00e9", "UTF-8", "latin1")), "\u00e9")
})

test_that("matrices arrive with their values, and sparse ones stay sparse", {
    sparse <- Matrix::rsparsematrix(7, 5, 0.3)
    expect_identical(thereAndBack(.lend(sparse)), sparse)
    expect_equal(thereAndBack(.lend(matrix(c(1L, NA), 2))), matrix(c(1, NA), 2))
})

test_that("the core reads assays in place, and cannot write to them", {
    cells <- simulateCells(50, seed = 1)
    sparse <- SummarizedExperiment::assay(cells[["rna"]], withDimnames = FALSE)
    dense <- SummarizedExperiment::assay(cells[["adt"]], withDimnames = FALSE)
    request <- .pack(.toParts(cells, NULL, NULL, NULL))
    seen <- inPython(path = request$text, c(
        "from monet_mudata.bridge import objects, r_memory, session, wire",
        "data = objects.to_mudata(wire.decode(*session._borrowed(path)))",
        "answer = {'format': data['rna'].X.format}",
        "for name, values, address in zip(('sparse', 'dense'),",
        sprintf(
            "    (data['rna'].X.data, data['adt'].X), ('%s', '%s')):",
            rlang::obj_address(slot(sparse, "x")), rlang::obj_address(dense)
        ),
        "    start = r_memory._r().DATAPTR_RO(int(address, 16))",
        "    answer[name] = [values.ctypes.data == start,",
        "        not values.flags.writeable]",
        "del data, values"
    ))
    both <- c(TRUE, TRUE)
    expect_identical(seen, list(format = "csr", sparse = both, dense = both))
})

test_that("R gets its vectors back after a call, failed or not", {
    onLoan <- function() {
        inPython(c(
            "import gc", "from monet_mudata.bridge import r_memory",
            "gc.collect()", "answer = r_memory.give_back()"
        ))
    }
    before <- onLoan()
    runMONET(plantedMatrices())
    expect_error(runMONET(plantedMatrices(), nModules = 1000))
    expect_equal(onLoan(), before)
})
