test_that("an object returns from h5mu with its values, links and results", {
    matrices <- plantedMatrices()
    matrices$protein <- as(matrices$protein[, -(1:4)], "CsparseMatrix")
    x <- plantedCohort(matrices)
    x$stage <- ordered(c(NA, rep("II", 59)), c("I", "II", "III"))
    x$dead[2] <- NA
    x$visits <- c(NA, 1:59)
    metadata(x)$study <- list(name = "Trial", years = c(2020, 2021))
    x <- testMarkers(runMONET(x))
    path <- withr::local_tempfile(fileext = ".h5mu")
    exportH5MU(x, path)
    back <- importH5MU(path)
    expect_identical(.sampleTable(back, TRUE), .sampleTable(x, TRUE))
    expect_mapequal(sampleMatrices(back), sampleMatrices(x))
    expect_identical(assay(back[["rna"]]), x[["rna"]])
    expect_identical(assay(back[["protein"]]), x[["protein"]])
    links <- function(x) sort(do.call(paste, as.list(sampleMap(x))))
    expect_identical(links(back), links(x))
    expect_identical(metadata(back)$study, metadata(x)$study)
    expect_identical(getScores(back), getScores(x))
    expect_identical(getMarkers(back), getMarkers(x))
    expect_identical(classifySamples(x, back), classifySamples(x, x))
    expect_error(exportH5MU(x, path), "overwrite")
})

test_that("a result made in R opens in mudata, and classifies there", {
    x <- plantedFit()
    path <- withr::local_tempfile(fileext = ".h5mu")
    exportH5MU(x, path)
    python <- inPython(path = path, c(
        "import mudata, warnings",
        "with warnings.catch_warnings(action='ignore'):",
        "    data = mudata.read_h5mu(path)",
        "mm.tl.classify(data, data, key_added='again')",
        "table = data.obs[['monet', 'again']].reset_index(names='sample')",
        "answer = json.loads(table.to_json(orient='records'))"
    ))
    python <- python[match(rownames(colData(x)), python$sample), ]
    expect_identical(python$monet, as.character(x$monet))
    expect_identical(python$again, as.character(classifySamples(x, x)$monet))
})

test_that("a result made in Python opens in R, and classifies here", {
    path <- withr::local_tempfile(fileext = ".h5mu")
    modules <- inPython(path = path, c(
        "import warnings",
        "data = mm.datasets.simulated_cells(150, n_genes=200, n_types=3)",
        "data['rna'].layers['counts'] = data['rna'].X.copy()",
        "data['adt'].obsm['X_umap'] = data['adt'].X[:, :2]",
        "data.obsm['X_joint'] = data['adt'].X[:, :3]",
        "data['rna'].obsp['distances'] = data['rna'].X[:, :150]",
        "mm.tl.monet(data, layer={'rna': 'counts'})",
        "with warnings.catch_warnings(action='ignore'):",
        "    data.write(path)",
        "answer = list(data.obs['monet'].astype(object).fillna(''))"
    ))
    expect_warning(x <- importH5MU(path), "rna/obsp/distances")
    modules[!nzchar(modules)] <- NA
    expect_identical(as.character(x$monet), modules)
    expect_s4_class(assay(x[["rna"]], "counts"), "dgCMatrix")
    expect_identical(SingleCellExperiment::reducedDimNames(x[["adt"]]), "UMAP")
    expectAgreement(classifySamples(x, x)$monet, x$monet)

    exportH5MU(x, path, overwrite = TRUE)
    back <- importH5MU(path)
    expect_identical(metadata(back)$reducedDims, metadata(x)$reducedDims)
    expect_identical(assays(back[["rna"]]), assays(x[["rna"]]))
})

test_that("miniACC is exported with all its values", {
    data(miniACC, envir = environment())
    path <- withr::local_tempfile(fileext = ".h5mu")
    expect_warning(exportH5MU(miniACC, path), "RPPAArray\\$experimentData")
    back <- importH5MU(path)
    expect_equal(as.list(assays(back)), as.list(assays(miniACC)))
    expect_identical(back$vital_status, miniACC$vital_status)
})

test_that("what h5mu cannot hold is named, and a bad file is an error", {
    x <- plantedCohort()
    metadata(x)$model <- mean
    path <- withr::local_tempfile(fileext = ".h5mu")
    expect_warning(exportH5MU(x, path), "metadata model")
    writeLines("text", path)
    expect_error(importH5MU(path), "Cannot read")
})

test_that("rowRanges return with their genome, and a list of them is named", {
    values <- plantedMatrices()$rna
    ranges <- GenomicRanges::GRanges(
        sprintf("chr%d:%d-%d:%s", 2:1, 1:30 * 10, 1:30 * 20, c("+", "-", "*")),
        seqlengths = c(chr1 = 1000, chr2 = 900, chrM = NA), symbol = "gene"
    )
    names(ranges) <- rownames(values)
    path <- withr::local_tempfile(fileext = ".h5mu")
    for (genome in c(NA, "hg38")) {
        genome(ranges) <- genome
        x <- SummarizedExperiment(list(counts = values), rowRanges = ranges)
        exportH5MU(x, path, overwrite = TRUE)
        expect_identical(rowRanges(importH5MU(path)[[1]]), ranges)
    }
    rowRanges(x) <- as(ranges, "GRangesList")
    expect_warning(exportH5MU(x, path, overwrite = TRUE), "rowRanges of main")
})
