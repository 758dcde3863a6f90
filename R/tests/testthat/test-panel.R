test_that("a panel is chosen, saved, and calls cells from its features", {
    cells <- simulateCells(300)
    known <- choosePanel(cells[, 1:240], "cell_type",
        nFeatures = 12, nFolds = 2
    )
    expect_equal(nrow(getPanel(known)), 12)
    expect_equal(
        plotPanel(known, asTable = TRUE)$accuracy,
        getPanel(known, of = "accuracy")$accuracy
    )
    path <- writeModel(known, tempfile(fileext = ".h5ad"), key = "panel")
    for (reference in list(known, path)) {
        called <- classifySamples(cells[, 241:300], reference, key = "panel")
        right <- as.character(called$panel) == as.character(called$cell_type)
        expect_gt(sum(right, na.rm = TRUE), 40)
    }
})
