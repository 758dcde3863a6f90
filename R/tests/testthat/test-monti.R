test_that("MONTI finds the planted genes, and calls new samples", {
    x <- runMONTI(plantedCohort(), "truth", rank = 4, seed = 1)
    expect_identical(x$monti, x$truth)
    best <- getFeatureGenes(x, "a", nGenes = 3)$gene
    expect_true(all(best %in% paste0("g", 1:20)))
    expect_identical(rownames(getMONTIFactors(x)), rownames(colData(x)))

    new <- classifySamples(plantedMatrices(10, seed = 5), x, key = "monti")
    expect_identical(as.character(new$monti), rep(c("a", "b"), 5))

    expectFigure(plotMONTIFactors, x)
    expectFigure(plotMONTIEmbedding, x, basis = "pca")
    expectFigure(plotMONTIGene, x, "g1")
    expectFigure(plotMONTIGeneOverlap, x)
})

test_that("evaluations store their tables, and are drawn", {
    x <- crossValidateMONTI(plantedCohort(), "truth", nFolds = 2, rank = 3)
    expect_identical(x$monti_cv, x$truth)
    expect_equal(sum(diag(as.matrix(getMONTIConfusion(x)))), 60)
    x <- compareMONTIOmics(x, "truth",
        subsets = list("rna", c("rna", "protein")), nFolds = 2, rank = 3
    )
    expect_equal(getMONTIScores(x, "monti_omic_subsets")$n_omics, 1:2)
    x <- compareMONTIRanks(x, ranks = 2:3, nRuns = 2)
    expect_setequal(getMONTIScores(x, "monti_rank")$rank, 2:3)
    x <- searchMONTI(x, "truth", ranks = 3, alphas = c(0.01, 0.1), nFolds = 2)
    expect_equal(getMONTIScores(x, "monti_search")$alpha, c(0.01, 0.1))
    x <- screenMONTI(x, c("dead", "truth"), nFolds = 2, rank = 3, minSize = 5)
    expect_equal(getMONTIScores(x, "monti_screen")$attribute[1], "truth")
    figures <- list(
        plotMONTIConfusion, plotMONTIOmics, plotMONTIRanks, plotMONTISearch,
        plotMONTIScreen
    )
    for (figure in figures) expectFigure(figure, x)
})

test_that("gene maps are tables or named vectors, with several genes a probe", {
    matrices <- plantedMatrices()
    rownames(matrices$protein) <- paste0("p", 1:30)
    map <- data.frame(feature = c("p1", "p1", "p2"), gene = paste0("g", 1:3))
    tensor <- geneTensor(matrices, list(protein = map))
    expect_identical(dimnames(tensor)[[2]], colnames(matrices$rna))
    protein <- assay(tensor, "protein")
    expect_setequal(rownames(protein)[!is.na(protein[, 1])], map$gene)
    named <- list(protein = setNames(map$gene, map$feature))
    expect_identical(assays(geneTensor(matrices, named)), assays(tensor))
    again <- geneTensor(lapply(matrices, `[`, TRUE, 1:5), reference = tensor)
    expect_equal(assay(again, "protein"), protein[, 1:5], tolerance = 1e-5)
})

test_that("promoters are matched from GRanges", {
    peaks <- GRanges(c(near = "chr1:900-950", far = "chr1:9000-9100"))
    genes <- GRanges(c(A = "chr1:1000-2000:+", B = "chr1:7000-8000:-"))
    map <- promoterMap(peaks, genes)
    expect_setequal(paste(map$feature, map$gene), c("near A", "far B"))
})

test_that("a tensor is decomposed along its own axes", {
    tensor <- outer(outer(c(a = 1, b = 2, c = 3, d = 4), 1:3), 1:2)
    gappy <- tensor
    gappy[2, 2, 1] <- NA
    fit <- nonnegativeCP(gappy, 1, seed = 1, tol = 1e-8)
    rebuilt <- fit$weights * Reduce(outer, lapply(fit$factors, drop))
    expect_equal(rebuilt, tensor, tolerance = 1e-2)
})
