test_that("modules reach their patients through the sampleMap", {
    x <- plantedFit()
    expect_s4_class(x, "MultiAssayExperiment")
    expect_true(validObject(x))
    expect_identical(levels(x$monet), c("M1", "M2"))
    expectSameGroups(x$monet, x$truth)
    expect_identical(colData(x)[1:3], colData(plantedCohort()))
    expect_identical(experiments(x), experiments(plantedCohort()))
    expect_identical(rownames(getAssignments(x)), rownames(colData(x)))
    expect_equal(getModules(x)$size, as.vector(table(x$monet)))
})

test_that("the same seed gives Python's modules and scores on miniACC", {
    data(miniACC, envir = environment())
    names(miniACC) <- c("rna", "cnv", "protein", "mutations", "mirna")
    x <- runMONET(miniACC, seed = 7)
    python <- inPython(c(
        "data = mm.datasets.miniacc()", "mm.tl.monet(data, rng=7)",
        "table = mm.get.assignments(data).reset_index()",
        "answer = json.loads(table.to_json(orient='records'))"
    ))
    python <- python[match(rownames(colData(x)), python$sample), ]
    expect_identical(as.character(x$monet), python$monet)
    scores <- paste0("monet_score", c("", paste0("_", names(miniACC))))
    expect_equal(
        as.list(colData(x)[scores]), as.list(python[scores]), tolerance = 1e-6
    )
    expect_equal(sum(!is.na(x$monet_score_protein)), 46)
})

test_that("the seed is Python's, unless it is NULL and comes from R", {
    seedOf <- function(...) {
        metadata(runMONET(plantedMatrices(), ...))$monet$params$rng
    }
    withr::local_seed(1)
    before <- .Random.seed
    expect_equal(seedOf(), 0)
    expect_identical(.Random.seed, before)
    drawn <- function(seed) withr::with_seed(seed, seedOf(seed = NULL))
    expect_identical(drawn(1), drawn(1))
    expect_false(drawn(1) == drawn(2))
})

test_that("a lonely sample is NA, with precomputed weights in either place", {
    groups <- c(rep(c("a", "b"), 15), "alone")
    weights <- ifelse(outer(groups, groups, "=="), 1, -1)
    dimnames(weights) <- rep(list(make.unique(groups)), 2)
    x <- runMONET(list(w = weights), "precomputed", minSize = 5, seed = 1)
    expect_identical(is.na(x$monet), groups == "alone")
    expectSameGroups(x$monet[-31], groups[-31])

    experiment <- SummarizedExperiment(weights[1:2, ])
    metadata(experiment)$monet_weights <- weights[31:1, 31:1]
    y <- runMONET(experiment, "precomputed", minSize = 5, seed = 1)
    expect_identical(y$monet, x$monet)
})

test_that("an R function can weigh the samples, and its failure is an error", {
    x <- runMONET(plantedCohort(), weighting = function(values) cor(t(values)))
    expectSameGroups(x$monet, x$truth)
    expect_error(
        runMONET(x, weighting = function(values) stop("no luck")), "no luck"
    )
})

test_that("options are given by experiment", {
    x <- runMONET(plantedCohort(),
        omicWeights = c(rna = 2), preprocessing = list(protein = "center"),
        experiments = c(first = "rna", second = "protein"), init = "truth"
    )
    params <- metadata(x)$monet$params
    expect_equal(params$omic_weights, list(rna = 2))
    expect_equal(params$preprocessing$protein, "center")
    expect_error(runMONET(x, omicWeights = c(rnaa = 2)), "'rna', 'protein'")
    expect_error(runMONET(x, omicWeights = 1:2), "named by experiment")
})

test_that("a rerun replaces all that the last one wrote, and nothing else", {
    x <- plantedFit()
    metadata(x)$notes <- list(mean)
    metadata(x)$monet_colors <- c("red", "blue")
    x <- runMONET(x, experiments = "rna")
    expect_identical(
        names(colData(x))[-(1:3)],
        c(
            "monet", "monet_score", "monet_probability", "monet_conflict",
            "monet_score_rna", "mm_matrices"
        )
    )
    expect_named(metadata(x), c("monet", "notes"))
    expect_false("monet_scores_protein" %in% names(.hidden(x)))
    expect_error(runMONET(x, keyAdded = "notes"), "holds something else")
    expect_error(runMONET(x, keyAdded = "truth"), "would be lost")
})

test_that("scores follow their samples when the object is subset", {
    x <- plantedFit()
    chosen <- rownames(colData(x))[c(9, 2, 30)]
    expect_identical(getScores(x[, chosen]), getScores(x)[chosen, ])
})

test_that("modules of features are kept and read back", {
    x <- runMONET(lapply(plantedMatrices(), t), axis = "features")
    found <- getAssignments(x)
    expectSameGroups(found$monet, substr(found$feature, 1, 1))
    expect_identical(getScores(x)$name, found$feature)
    members <- unique(found$feature[found$monet %in% "M1"])
    x <- testEnrichment(x, geneSets = list(first = members))
    expect_equal(max(getEnrichment(x)$overlap), length(members))
})

test_that("messages, warnings and errors are R conditions with R's names", {
    withr::local_options(monetMuData.verbose = TRUE)
    x <- plantedFit()
    expect_match(capture_messages(runMONET(x)), "2 modules", all = FALSE)
    withr::local_options(monetMuData.verbose = FALSE)
    expect_silent(runMONET(x))
    noise <- withr::with_seed(1, matrix(rnorm(3000), 50))
    expect_warning(runMONET(list(noise = noise)), "No modules")
    expect_error(runMONET(x, nModules = 1.5), "^`nModules` must[^\n]*$",
        class = "monetMuDataError"
    )
    expect_error(getSurvival(x), "Run testSurvival() first", fixed = TRUE)
    expect_error(testSurvival(x), "needs `time` and `event`")
    expect_error(plotScores(x, colour = 1), "no option 'colour'")
})

test_that("the user's own names are never reworded", {
    x <- plantedMatrices()
    expect_error(runMONET(x, batchKey = "batch_key"), "'batch_key'.*colData")
    names(x) <- c("obs", "min_size=3")
    withr::local_options(monetMuData.verbose = TRUE)
    said <- capture_messages(x <- runMONET(x))
    expect_match(said, "^obs: 60 samples; the first assay", all = FALSE)
    expect_match(said, "^min_size=3: 60 samples", all = FALSE)
    path <- withr::local_tempfile(pattern = "my obs ", fileext = ".h5mu")
    file.create(path)
    expect_error(exportH5MU(x, path), "my obs .* exists already")
})

test_that("batches are named, and removed on request", {
    withr::local_seed(1)
    groups <- rep(1:3, 60)
    plates <- rep(1:2, each = 90)
    omic <- function() {
        values <- matrix(rnorm(150, sd = 1.5), 50)[, groups] +
            matrix(rnorm(100, sd = 2), 50)[, plates] + rnorm(50 * 180)
        dimnames(values) <- list(paste0("g", 1:50), paste0("s", 1:180))
        values
    }
    x <- runMONET(list(a = omic(), b = omic()), seed = 0)
    x$plate <- plates[match(rownames(colData(x)), paste0("s", 1:180))]
    expect_true(all(getConfounding(x, columns = "plate")$follows))
    for (key in list("plate", list(a = "plate", b = "plate"))) {
        x <- runMONET(x, batchKey = key, seed = 0)
        expect_equal(nlevels(x$monet), 3)
        expect_false(any(getConfounding(x)$follows))
    }
    expect_equal(nrow(getOmicCalls(x)), 180)
    expect_true(all(getSeparation(x)$auc > 0.99))
})
