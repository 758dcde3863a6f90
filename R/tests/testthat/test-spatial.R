bands <- function(n = 1200) {
    set.seed(1)
    places <- matrix(runif(2 * n), n)
    section <- rep(c("a", "b"), length.out = n)
    band <- ifelse(section == "a", places[, 1], places[, 2]) > 0.5
    values <- matrix(rnorm(20 * n), 20) + outer(rep(c(-0.5, 0.5), 10), band)
    dimnames(values) <- list(paste0("gene", 1:20), paste0("cell", seq_len(n)))
    SingleCellExperiment::SingleCellExperiment(list(values = values),
        colData = S4Vectors::DataFrame(band = band, sample_id = section),
        reducedDims = list(places = places)
    )
}

expectBands <- function(x) {
    counts <- table(x$monet, x$band)
    testthat::expect_equal(nrow(counts), 2)
    testthat::expect_gt(sum(apply(counts, 1, max)) / ncol(x), 0.95)
}

test_that("regions are found from a reducedDim, drawn and described", {
    x <- runMONET(bands(), spatialKey = "places", sectionKey = "sample_id")
    expectBands(x)
    expect_equal(getBorders(x)$sections, c(2, 2))
    expect_equal(sum(getComposition(x, "sample_id")$count), ncol(x))
    drawn <- plotSpatial(x, "gene1", asTable = TRUE)
    stored <- unname(assay(x)["gene1", drawn$sample])
    expect_equal(drawn$value, stored, tolerance = 1e-6)
    expect_error(runMONET(x, spatialKey = "places"), "sample_id.*sectionKey")
})

test_that("the joint coordinates of an imported file serve", {
    cells <- bands()
    places <- SingleCellExperiment::reducedDim(cells, "places")
    x <- MultiAssayExperiment(list(rna = assay(cells)), colData(cells),
        metadata = list(reducedDims = list(spatial = places[1200:1, ]))
    )
    x <- runMONET(x, spatialKey = "spatial", sectionKey = "sample_id")
    counts <- table(x$monet, x$band)
    expect_gt(sum(apply(counts, 1, max)) / sum(counts), 0.95)
})

test_that("a SpatialExperiment gives its coordinates and sections", {
    # A stand-in that keeps them where that class does.
    where <- new.env()
    setClass("SpatialExperiment",
        contains = "SingleCellExperiment", where = where
    )
    on.exit(removeClass("SpatialExperiment", where = where))
    x <- bands()
    places <- SingleCellExperiment::reducedDim(x)
    SingleCellExperiment::reducedDims(x) <- list()
    SingleCellExperiment::int_colData(x)$spatialCoords <- places
    x <- runMONET(new("SpatialExperiment", x), spatialKey = "spatial")
    expectBands(x)
    expect_equal(metadata(x)$monet$params$section_key, "sample_id")
})
