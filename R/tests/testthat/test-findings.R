test_that("survival agrees with the survival package, and NA stays missing", {
    skip_if_not_installed("survival")
    x <- plantedFit()
    x$dead[1:4] <- NA
    x$age <- c(NA, 41:99)
    x <- testSurvival(x,
        time = "days", event = "dead", covariates = "age", nPermutations = 200
    )
    table <- as.data.frame(colData(x))
    formula <- survival::Surv(days, dead) ~ monet
    expect_equal(getSurvival(x)$n, sum(!is.na(x$dead) & !is.na(x$monet)))
    expect_equal(
        getSurvival(x)$statistic, survival::survdiff(formula, table)$chisq
    )
    cox <- getCox(x)
    table$monet <- relevel(table$monet, as.character(cox$reference[1]))
    expected <- survival::coxph(update(formula, ~ . + age), table)
    expect_equal(cox$coefficient, unname(coef(expected)), tolerance = 1e-5)

    x$monet <- rev(x$monet)
    expect_error(getSurvival(x), "have changed")
})

test_that("clinical columns and mutations are tested", {
    matrices <- plantedMatrices()
    matrices$mutated <- matrices$rna[c(1, 25), ] > 2
    x <- testClinical(plantedCohort(matrices), "truth", "days",
        mutations = "mutated", minMutated = 10, nPermutations = 200,
        givenBurden = FALSE
    )
    found <- getClinical(x, "truth")
    expect_equal(
        found$statistic[found$variable == "days"],
        unname(kruskal.test(x$days, x$truth)$statistic)
    )
    expect_lt(found$p_value[found$variable == "g1"], 0.01)
})

test_that("markers are found, and gene sets come in every form", {
    x <- testMarkers(plantedCohort(), "truth", normalise = c(rna = FALSE))
    genes <- paste0("g", 1:10)
    found <- getMarkers(x, "truth", "a", experiments = "rna", nTop = 10)
    expect_setequal(as.character(found$feature), genes)

    file <- withr::local_tempfile(
        lines = paste(c("up", "", genes), collapse = "\t"), fileext = ".gmt"
    )
    forms <- list(list(up = genes), data.frame(set = "up", gene = genes), file)
    tables <- lapply(forms, function(sets) {
        getEnrichment(testEnrichment(x, "truth", sets, nTop = NULL), "truth")
    })
    expect_equal(max(tables[[1]]$overlap), 10)
    expect_length(unique(tables), 1)
})

test_that("reruns find clear modules stable, and are drawn", {
    x <- testStability(plantedFit(), nResamples = 2)
    x <- crossValidateMONET(x, nFolds = 3, truth = "truth")
    x <- testOmicDropping(x, nRepeats = 1)
    expect_gt(min(getStability(x)$jaccard), 0.75)
    expect_length(x$monet_stability, 60)
    expect_gt(min(getCrossValidation(x)$rfc), 0.75)
    expect_gt(getOmicDropping(x)$ari[1], 0.6)
    expectFigure(plotStability, x)
    expect_false("monet_stability" %in% names(colData(runMONET(x))))
})

test_that("the report is written, and replaces no file unasked", {
    path <- withr::local_tempfile(fileext = ".html")
    writeReport(plantedFit(), path,
        time = "days", event = "dead", title = "Trial", nResamples = 2
    )
    expect_match(readLines(path, warn = FALSE), "Trial", all = FALSE)
    expect_error(writeReport(plantedFit(), path), "overwrite")
})

test_that("donors are counted, and so are their shares", {
    cells <- runMONET(simulateCells(300), seed = 0)
    cells$donor <- rep(1:6, 50)
    cells$disease <- ifelse(cells$donor > 3, "ill", "healthy")
    cells <- testAbundance(cells, sampleKey = "donor", condition = "disease")
    shares <- prop.table(table(cells$donor, cells$monet), 1)[, 1]
    expect_equal(getAbundance(cells)$share[1], mean(shares[4:6]))
    cells$age <- c(31, 54, 47, 60, 38, 45)[cells$donor]
    cells <- testMarkers(cells, "disease",
        within = "monet", covariates = "age", batchKey = character()
    )
    found <- getMarkers(cells, "disease")
    expect_true(all(found$within %in% cells$monet))
    expect_equal(max(found$n_group), 3)
    counted <- function(...) {
        getClinical(testClinical(cells, columns = "disease", ...))$n
    }
    expect_equal(counted(), 6)
    expect_equal(counted(sampleKey = FALSE), sum(!is.na(cells$monet)))
})

test_that("levels are nested, and modules are found within modules", {
    cells <- runMONET(simulateCells(300), seed = 0)
    cells <- findLevels(cells, nResamples = 2)
    own <- with(getLevelEvidence(cells), level[is_default])
    found <- getLevels(cells)
    expect_equal(as.character(found[[own]]), as.character(cells$monet))
    expect_true(all(rowSums(table(found[[ncol(found)]], found$L1) > 0) == 1))
    expect_equal(nlevels(useLevel(cells, "L1")$monet_L1), nlevels(found$L1))
    expect_true("X_monet" %in% names(sampleMatrices(cells)))
    expect_s3_class(getLabels(cells), "factor")
    inner <- runMONET(cells, restrictTo = c("monet", "M1", "M2"), seed = 0)
    expect_equal(!is.na(inner$monet_R), cells$monet %in% c("M1", "M2"))
    file <- tempfile(fileext = ".png")
    plotConsensus(cells, file = file)
    expect_gt(file.size(file), 1000)
})

test_that("markers have an AUC and a dot plot", {
    cells <- testMarkers(runMONET(simulateCells(200), seed = 0))
    expect_true(all(getMarkers(cells, nTop = 1)$auc > 0.5))
    file <- tempfile(fileext = ".png")
    plotMarkerDots(cells, file = file)
    expect_gt(file.size(file), 1000)
})
