test_that("exchanged profiles get their partners", {
    data(miniACC, package = "MultiAssayExperiment", envir = environment())
    expect_named(
        getSwaps(runMONET(miniACC)),
        c("sample", "omic", "partner", "log_ratio", "is_ambiguous")
    )
    pair <- c("TCGA-OR-A5LO", "TCGA-OR-A5L5")
    rna <- miniACC[["RNASeq2GeneNorm"]]
    at <- match(pair, substr(colnames(rna), 1, 12))
    values <- SummarizedExperiment::assay(rna)
    values[, at] <- values[, rev(at)]
    SummarizedExperiment::assay(rna) <- values
    miniACC[["RNASeq2GeneNorm"]] <- rna
    swaps <- getSwaps(runMONET(miniACC))
    expect_equal(swaps$partner[match(pair, swaps$sample)], rev(pair))
})
