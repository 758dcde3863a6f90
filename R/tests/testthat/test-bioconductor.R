# Bioconductor's MuData::readH5MU reads with rhdf5, by the rules that these
# functions apply. That package is in neither Debian nor conda-forge.
skip_if_not_installed("rhdf5")

readElement <- function(file, name) {
    # rhdf5 warns of a factor's attribute `ordered`, in any file of anndata's.
    attributes <- suppressWarnings(rhdf5::h5readAttributes(file, name))
    part <- function(child) readElement(file, paste(name, child, sep = "/"))
    raw <- function(child) rhdf5::h5read(file, paste(name, child, sep = "/"))
    switch(attributes[["encoding-type"]],
        dict = {
            group <- rhdf5::H5Gopen(file, name)
            on.exit(rhdf5::H5Gclose(group))
            sapply(rhdf5::h5ls(group, FALSE)$name, part, simplify = FALSE)
        },
        dataframe = {
            columns <- as.character(attributes[["column-order"]])
            DataFrame(sapply(columns, part, simplify = FALSE),
                row.names = as.vector(raw(attributes[["_index"]]))
            )
        },
        categorical = as.vector(raw("categories"))[
            match(as.integer(raw("codes")), seq_along(raw("categories")) - 1)
        ],
        `nullable-integer` = ,
        `nullable-boolean` = replace(part("values"), part("mask"), NA),
        csr_matrix = Matrix::sparseMatrix(
            j = raw("indices"), p = raw("indptr"), x = as.vector(raw("data")),
            dims = attributes$shape, index1 = FALSE
        ),
        array = , `string-array` = , string = , `numeric-scalar` = {
            values <- rhdf5::h5read(file, name)
            shape <- dim(values)
            if (is.factor(values)) values <- as.logical(values)
            if (length(shape) > 1) t(array(values, shape)) else c(values)
        },
        stop(name, " has an encoding that the reader does not know.")
    )
}

test_that("every kind of result is within what Bioconductor's reader takes", {
    matrices <- plantedMatrices()
    matrices$protein <- as(matrices$protein[, -(1:4)], "CsparseMatrix")
    x <- runMONET(plantedCohort(matrices))
    x <- runMONET(x, "consensus", experiments = "rna", keyAdded = "paper")
    x <- testSurvival(x, time = "days", event = "dead", nPermutations = 50)
    x <- runMONTI(testMarkers(x), "truth", rank = 4)
    x$dead[2] <- NA
    path <- withr::local_tempfile(fileext = ".h5mu")
    exportH5MU(x, path)
    file <- rhdf5::H5Fopen(path, "H5F_ACC_RDONLY")
    withr::defer(rhdf5::H5Fclose(file))

    expect_identical(readChar(path, 6), "MuData")
    uns <- readElement(file, "uns")
    expect_setequal(names(uns), names(metadata(x)))
    expect_equal(uns$monet$modules$size, getModules(x)$size)
    obs <- readElement(file, "obs")
    own <- colData(x)[rownames(obs), ]
    expect_identical(obs$monet, as.character(own$monet))
    expect_identical(obs$dead, own$dead)
    for (name in names(matrices)) {
        omic <- function(part) readElement(file, file.path("mod", name, part))
        links <- readElement(file, file.path("obsmap", name))
        patients <- rownames(obs)[links > 0]
        expect_equal(
            t(as.matrix(omic("X")))[, links[links > 0]],
            as.matrix(matrices[[name]])[rownames(omic("var")), patients],
            ignore_attr = TRUE
        )
    }
})
