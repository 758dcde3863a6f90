test_that("figures of groups appear on the current device", {
    x <- testSurvival(testMarkers(plantedFit()),
        time = "days", event = "dead", nPermutations = 100
    )
    figures <- list(
        plotCoverage, plotScores, plotGraph, plotSurvival, plotMarkerHeatmap,
        plotVolcano
    )
    for (figure in figures) expectFigure(figure, x)
    expectFigure(plotEmbedding, x, basis = "pca")
})

test_that("drawing leaves the graphical parameters, and fills one panel", {
    withr::local_pdf(NULL)
    par(mfrow = c(1, 2), mar = 1:4)
    plotCoverage(plantedFit())
    expect_equal(par("mar"), 1:4)
    expect_equal(par("mfg"), c(1, 1, 1, 2))
})

test_that("a figure goes to a file, in R's colours", {
    x <- plantedFit()
    metadata(x)$monet_colors <- c(M9 = "red", M2 = "tomato3", M1 = "#123456")
    path <- withr::local_tempfile(fileext = ".svg")
    plotScores(x, file = path)
    expect_match(readLines(path), "#cd4f39", all = FALSE)
    expect_error(plotScores(x, file = path), "overwrite")
    expect_no_error(plotCoverage(x, file = path, overwrite = TRUE))
    expect_error(plotScores(x, file = "figure.docx"), "must end in")
})
