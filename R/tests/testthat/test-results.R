test_that("modules keep the names that they are given", {
    x <- runMONET(simulateCells(200), seed = 0)
    x <- testMarkers(x)
    before <- classifySamples(x[, 1:20], x, keyAdded = "call")$call
    names <- paste("type", seq_along(levels(x$monet)))
    byLevels <- x
    levels(byLevels$monet) <- names
    byCall <- renameModules(x, setNames(names, levels(x$monet)))
    expect_equal(rownames(metadata(byCall)$monet$coverage), names)
    for (named in list(byLevels, byCall)) {
        expect_equal(levels(named$monet), names)
        expect_equal(rownames(getModules(named)), names)
        expect_setequal(as.character(getMarkers(named)$group), names)
        calls <- classifySamples(x[, 1:20], named, keyAdded = "call")$call
        expect_equal(as.character(calls), names[as.integer(before)])
    }
})

test_that("follow-up follows a subset, and changed groups are refused", {
    x <- runMONET(plantedMatrices(), seed = 0)
    n <- nrow(colData(x))
    x$time <- withr::with_seed(0, runif(n, 1000, 3000))
    x$event <- rep(1, n)
    x <- testSurvival(x, time = "time", event = "event", nPermutations = 50)
    kept <- x[, rownames(colData(x))[1:10]]
    expect_false(any(x$time %in% unlist(metadata(kept)$monet_survival)))
    expect_warning(curves <- getKaplanMeier(kept), "removed")
    expect_setequal(curves$time, kept$time[!is.na(kept$monet)])
    x$monet <- x$monet[c(n, 2:n)]
    x$monet[2] <- NA
    expect_error(getSurvival(x), "have changed")
})

test_that("a subset carries nothing of the samples that were removed", {
    x <- runMONTI(plantedFit(), "truth", rank = 4)
    x <- runMONET(x, weighting = "gmm", keyAdded = "paper")
    kept <- x[, 1:10]
    bytes <- serialize(list(metadata(kept), colData(kept)), NULL, xdr = FALSE)
    holds <- function(part) length(grepRaw(part, bytes, fixed = TRUE)) > 0
    hasName <- vapply(rownames(colData(x)), function(name) {
        holds(c(writeBin(nchar(name), raw()), charToRaw(name)))
    }, TRUE)
    expect_equal(unname(which(hasName)), 1:10)
    hasValue <- vapply(sampleMatrices(x)$X_monet[, 1], function(value) {
        holds(writeBin(value, raw()))
    }, TRUE)
    expect_equal(unname(which(hasValue)), 1:10)
    expect_equal(ncol(as.data.frame(colData(x))), ncol(colData(x)))
    colData(x) <- DataFrame(as.data.frame(colData(x)))
    expect_warning(sampleMatrices(x), "went through a data.frame")
})

test_that("matrices that release 0.1.0 kept in the result are read", {
    x <- plantedFit()
    earlier <- x
    metadata(earlier)$monet$matrices <- lapply(
        .hidden(x), `rownames<-`, rownames(colData(x))
    )
    earlier$mm_matrices <- NULL
    expect_identical(getScores(earlier[, 9:1]), getScores(x[, 9:1]))
})

test_that("labels transfer across a shift, also from a model file", {
    x <- plantedFit()
    shifted <- lapply(plantedMatrices(40, seed = 5), `+`, 20)
    shifted <- lapply(shifted, function(values) {
        values[, 1] <- NA
        values
    })
    direct <- classifySamples(shifted, x, labels = "truth", keyAdded = "call")
    path <- withr::local_tempfile(fileext = ".h5ad")
    writeModel(x, path, labels = "truth")
    stored <- classifySamples(shifted, path, keyAdded = "call")
    expect_identical(stored$call, direct$call)
    expect_identical(getUnknowns(stored, "call")$reason, "not measured")
    expected <- classifySamples(plantedMatrices(40, seed = 5), path)
    expect_identical(stored$call[-1], expected$truth_predicted[-1])
    expect_true(all(getReplication(stored, "call")$same_direction > 0.8))
})
