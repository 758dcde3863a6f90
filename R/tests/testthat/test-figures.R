test_that("figures of groups appear on the current device", {
    x <- testSurvival(testMarkers(plantedFit()),
        time = "days", event = "dead", nPermutations = 100
    )
    figures <- list(
        plotCoverage, plotScores, plotGraph, plotSurvival, plotMarkerHeatmap,
        plotVolcano, plotForest, plotMarkerDots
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

test_that("a device gets shapes in the groups' colours, and the user's words", {
    x <- testSurvival(plantedFit(),
        time = "days", event = "dead", nPermutations = 100
    )
    path <- withr::local_tempfile(fileext = ".pdf")
    withr::with_pdf(path, plotSurvival(x), compress = FALSE)
    page <- readLines(path, warn = FALSE, skipNul = TRUE)
    has <- function(text) any(grepl(text, page, fixed = TRUE, useBytes = TRUE))
    expect_true(has("0.000 0.447 0.698 SCN"))
    expect_false(has("/Subtype /Image"))
    expect_false(has("/BaseFont"))

    withr::local_png(withr::local_tempfile())
    grDevices::dev.control("enable")
    plotSurvival(x,
        title = "Overall", xlab = "Days", labels = c(M1 = "Basal"),
        figsize = c(4, 3)
    )
    steps <- lapply(grDevices::recordPlot()[[1]], function(step) {
        Filter(is.character, as.list(step[[2]]))
    })
    expect_true(all(c("Overall", "Days", "Basal") %in% unlist(steps)))
})

test_that("a figure's table comes without opening a device", {
    before <- grDevices::dev.list()
    table <- plotCoverage(plantedFit(), asTable = TRUE)
    expect_equal(levels(table$module), rownames(getModules(plantedFit())))
    expect_equal(grDevices::dev.list(), before)
})

test_that("tracks read an experiment that no result was fitted on", {
    data(miniACC, envir = environment())
    x <- testMarkers(miniACC, "C1A.C1B", experiments = "RNASeq2GeneNorm")
    table <- plotMarkerHeatmap(x, "C1A.C1B",
        columns = "gender", mutations = "Mutations", genes = "KDR",
        asTable = TRUE
    )
    gender <- colData(x)[as.character(table$sample), "gender"]
    expect_equal(as.character(table$track_gender), gender)
    expect_true("mutated" %in% table$track_KDR)
})

test_that("the joint map takes numbers and features", {
    x <- plantedFit()
    table <- plotEmbedding(x, "days", basis = "X_monet", asTable = TRUE)
    expect_equal(table$value, colData(x)[as.character(table$sample), "days"])
    name <- paste0(names(x)[1], ":", rownames(x[[1]])[1])
    byGene <- plotEmbedding(x, name, basis = "X_monet", asTable = TRUE)
    expect_equal(byGene$x, table$x)
})

test_that("mutations, gene sets and donors' shares are drawn", {
    data(miniACC, envir = environment())
    table <- plotOncoprint(miniACC, "COC",
        mutations = "Mutations", genes = "KDR", asTable = TRUE
    )
    expect_equal(
        sum(table$status == "mutated"),
        sum(miniACC[["Mutations"]]["KDR", ] > 0)
    )
    x <- testMarkers(miniACC, "C1A.C1B", experiments = "RNASeq2GeneNorm")
    best <- getMarkers(x, "C1A.C1B", groups = "C1A", nTop = 12)$feature
    x <- testEnrichment(x, "C1A.C1B", geneSets = list(own = as.character(best)))
    expectFigure(plotEnrichment, x, "C1A.C1B")

    cells <- simulateCells(240)
    cells$donor <- rep(letters[1:6], 40)
    cells$ill <- cells$donor > "c"
    cells <- testAbundance(cells, "cell_type",
        condition = "ill", sampleKey = "donor"
    )
    shares <- plotAbundance(cells, "cell_type", asTable = TRUE)
    expect_equal(sum(shares$share), 6)
})

test_that("the follow-up gives survival's own stratified test", {
    skip_if_not_installed("survival")
    x <- plantedFit()
    x$site <- rep_len(c("a", "b"), nrow(colData(x)))
    end <- stats::median(x$days, na.rm = TRUE)
    x <- testSurvival(x,
        time = "days", event = "dead", strata = "site", maxTime = end,
        nPermutations = 100
    )
    own <- getFollowUp(x)
    own$site <- colData(x)[rownames(own), "site"]
    strata <- survival::strata
    model <- survival::Surv(time, event) ~ group + strata(site)
    expect_equal(max(own$time), end)
    expect_equal(getSurvival(x)$statistic, survival::survdiff(model, own)$chisq)
    check <- survival::cox.zph(survival::coxph(model, own))$table
    expect_equal(
        getProportionalHazards(x)$p_value, unname(check[, "p"]),
        tolerance = 1e-4
    )
    path <- withr::local_tempfile(fileext = ".xlsx")
    writeWorkbook(x, path)
    expect_true("xl/workbook.xml" %in% utils::unzip(path, list = TRUE)$Name)
})
