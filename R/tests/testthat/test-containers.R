scoresOf <- function(x, ...) {
    scores <- getScores(runMONET(x, seed = 1, ...))
    scores[order(rownames(scores)), ]
}

test_that("every storage of an assay gives the same result", {
    matrices <- lapply(plantedMatrices(), function(each) pmax(round(each), 0))
    matrices$rna[3, 4] <- NA
    sparse <- function(each) as(each, "CsparseMatrix")
    alike <- list(
        dense = list(
            identity, DelayedArray::DelayedArray, as.data.frame, DataFrame,
            function(each) `storage.mode<-`(each, "integer"),
            function(each) `storage.mode<-`(each, "character")
        ),
        sparse = list(
            sparse, function(each) as(each, "TsparseMatrix"),
            function(each) DelayedArray::DelayedArray(sparse(each))
        )
    )
    for (storages in alike) {
        expected <- scoresOf(lapply(matrices, storages[[1]]))
        for (store in storages) {
            stored <- lapply(matrices, function(each) {
                SummarizedExperiment(list(values = store(each)))
            })
            expect_silent(found <- scoresOf(stored))
            expect_equal(found, expected)
        }
    }
})

test_that("no sparse storage is made dense", {
    sparse <- Matrix::rsparsematrix(5, 5, 0.2)
    forms <- list(
        sparse != 0, as(sparse, "RsparseMatrix"), as(sparse, "nMatrix"),
        Matrix::forceSymmetric(sparse), DelayedArray::DelayedArray(sparse) * 2
    )
    for (form in forms) expect_s4_class(.asMatrix(form), "dgCMatrix")
})

test_that("a list is matched by column name, and any sample may lack an omic", {
    matrices <- plantedMatrices()
    matrices$rna <- matrices$rna[, 50:1]
    matrices$protein <- as.data.frame(matrices$protein[, -(1:5)])
    x <- runMONET(S4Vectors::SimpleList(matrices))
    expectSameGroups(x$monet, substr(rownames(colData(x)), 1, 1))
    expect_equal(sum(is.na(x$monet_score_rna)), 10)
})

test_that("new samples may leave an experiment empty", {
    matrices <- plantedMatrices()
    matrices$protein <- matrices$protein[, -(1:10)]
    new <- plantedCohort(matrices)
    new <- new[, colnames(matrices$rna)[1:10], drop = FALSE]
    expect_equal(ncol(new[["protein"]]), 0)
    expectSameGroups(classifySamples(new, plantedFit())$monet, new$truth)
})

test_that("input that cannot be matched is an error that names the cause", {
    matrices <- plantedMatrices()
    expect_error(runMONET(matrices$rna), "not a matrix")
    expect_error(runMONET(unname(matrices)), "a name of its own")
    expect_error(runMONET(c(matrices, age = 1)), "'age' must be")
    expect_error(
        runMONET(list(rna = matrices$rna, protein = unname(matrices$protein))),
        "none in 'protein'"
    )
    expect_error(runMONET(list(rna = matrices$rna[, c(1, 1:60)])), "'a01'")
    colnames(matrices$rna) <- toupper(colnames(matrices$rna))
    expect_error(runMONET(matrices), "no name in common")
})

test_that("the assay is chosen by experiment, and remembered", {
    matrices <- plantedMatrices()
    layered <- matrices
    layered$rna <- SummarizedExperiment(list(
        noise = matrices$rna * 0 + withr::with_seed(1, rnorm(1800)),
        signal = DelayedArray::DelayedArray(matrices$rna)
    ))
    x <- runMONET(layered, assay = c(rna = "signal"), seed = 1)
    plain <- runMONET(matrices, seed = 1)
    expect_equal(getScores(x), getScores(plain))
    expect_equal(
        getScores(classifySamples(layered["rna"], x)),
        getScores(classifySamples(matrices["rna"], plain))
    )
    expect_error(runMONET(layered, assay = "counts"), "'counts'.*'noise'")
})

test_that("replicates are an error that names them, unless a policy is given", {
    matrices <- plantedMatrices()
    twice <- matrices
    twice$rna <- cbind(matrices$rna, a01 = matrices$rna[, "a01"] + 1:30 / 10)
    twice$rna[2, 61] <- NA
    x <- plantedCohort(twice)
    expect_error(runMONET(x), "'rna' has replicates of 'a01'.*'rna_061'")
    expect_error(runMONET(x, replicates = "median"), "replicates")
    expect_no_error(runMONET(x, experiments = "protein"))
    expect_equal(scoresOf(x, replicates = "first"), scoresOf(matrices))
    matrices$rna[, "a01"] <- rowMeans(twice$rna[, c(1, 61)], na.rm = TRUE)
    expect_equal(
        scoresOf(x, replicates = "mean"), scoresOf(matrices), tolerance = 1e-4
    )
    x <- runMONET(x, replicates = "mean")
    expect_no_error(testMarkers(x))
    expect_error(classifySamples(plantedCohort(twice), x), "replicates")
})

test_that("a SingleCellExperiment brings its altExps and reducedDims", {
    matrices <- plantedMatrices()
    pca <- prcomp(t(matrices$rna[1:25, ]), rank. = 5)
    cells <- SingleCellExperiment::SingleCellExperiment(
        list(logcounts = matrices$rna),
        reducedDims = list(PCA = structure(pca$x, rotation = pca$rotation)),
        altExps = list(adt = SummarizedExperiment(matrices$protein))
    )
    x <- runMONET(cells)
    expect_s4_class(x, "SingleCellExperiment")
    expectSameGroups(x$monet, substr(colnames(x), 1, 1))
    expect_equal(metadata(x)$monet$params$use_rep, list(main = "X_pca"))
    expect_equal(
        as.matrix(getScores(x[, 5:1], omic = "adt")),
        sampleMatrices(x)$monet_scores_adt[5:1, ],
        ignore_attr = TRUE
    )
    expectAgreement(classifySamples(cells[, 1:20], x)$monet, x$monet[1:20])

    colnames(x) <- NULL
    x <- runMONET(x, dimred = "X", experiments = "main")
    expect_length(metadata(x)$monet$params$use_rep, 0)
    expect_identical(
        SingleCellExperiment::reducedDimNames(x), c("PCA", "X_monet")
    )
    expect_setequal(
        names(sampleMatrices(x)),
        c("X_monet", "monet_scores", "monet_scores_main", "monet_calls")
    )

    SingleCellExperiment::reducedDim(cells, "PCA") <- pca$x
    called <- classifySamples(cells, runMONET(cells))
    expect_gt(nlevels(droplevels(called$monet)), 1)
})

test_that("unusual columns of colData do no harm", {
    x <- plantedCohort()
    x$visits <- as.list(seq_len(60))
    x$pair <- matrix(1, 60, 2)
    x$seen <- as.Date("2020-01-01") + 1:60
    x$weeks <- as.difftime(x$days / 7, units = "weeks")
    x$cluster <- S4Vectors::Rle(as.double(x$truth))
    x$os <- survival::Surv(x$days, x$dead)
    x$town <- "Z\xfcrich"
    x <- testSurvival(x, "cluster", "weeks", "dead", nPermutations = 100)
    curves <- getKaplanMeier(x, "cluster")
    expect_setequal(as.character(curves$group), c("1", "2"))
    expect_equal(max(curves$time), max(x$days))
    x <- testSurvival(x, "cluster", "os.time", "os.status", nPermutations = 100)
    expect_equal(getKaplanMeier(x, "cluster"), curves)
})

test_that("TCGA's normal tissue is neither averaged in nor a module", {
    tumours <- plantedMatrices()$rna
    patients <- sprintf("TCGA-AA-%04d", 1:70)
    colnames(tumours) <- paste0(patients[1:60], "-01A")
    normals <- tumours[30:1, 1:20] * 3
    colnames(normals) <- paste0(patients[51:70], "-11A")
    modulesOf <- function(values, ...) {
        links <- DataFrame(
            assay = factor("rna"), primary = substr(colnames(values), 1, 12),
            colname = colnames(values)
        )
        people <- DataFrame(row.names = rev(unique(links$primary)))
        x <- MultiAssayExperiment(list(rna = values), people, links)
        colData(runMONET(x, ...))[patients[1:60], "monet_score"]
    }
    for (policy in c("error", "mean")) {
        expect_warning(
            found <- modulesOf(cbind(normals, tumours), replicates = policy),
            "normal tissue.*0051-11A"
        )
        expect_equal(found, modulesOf(tumours))
    }
    expect_warning(x <- runMONET(list(rna = cbind(normals, tumours))), "normal")
    expect_true(all(is.na(colData(x)[colnames(normals), "monet"])))
})

test_that("new samples without row names are not matched by position", {
    values <- `rownames<-`(plantedMatrices()$rna, NULL)
    x <- runMONET(list(rna = values))
    expect_error(classifySamples(list(rna = values), x), "no row names in 'rna")
    rownames(values) <- 1:30
    expectAgreement(classifySamples(list(rna = values), x)$monet, x$monet)
})
