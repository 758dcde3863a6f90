#' Find the genes that mark each group with MONTI
#'
#' The omics become a gene x sample x omic tensor, which is decomposed into
#' non-negative features. A sparse regression picks each group's features, each
#' gene belongs to its strongest feature, and a classifier is trained on those
#' genes. Calls on the labelled samples are not held out:
#' [crossValidateMONTI()] measures the accuracy.
#'
#' @inheritParams runMONET
#' @param groupby The column of `colData` with the groups, such as known
#'   subtypes or `"monet"`. Unlabelled and lonely samples take part in the
#'   decomposition, and get factors and calls.
#' @param geneMaps A list with, for each experiment whose features are not
#'   genes, a data frame of feature and gene. See [promoterMap()].
#' @param experiments The experiments to use. By default all but those that
#'   share no gene with the others.
#' @param genes The tensor's genes: `"measured"` for those of any omic that
#'   needs no map and those that two omics cover, `"shared"` for those that all
#'   omics cover, `"all"`, or their names.
#' @param mean `"arithmetic"` or `"geometric"`: how a gene's features are
#'   averaged. One value, or values named by experiment.
#' @param log,quantile Whether to take log2(x + 1), and whether to normalise
#'   quantiles. One value, or values named by experiment. By default each
#'   experiment's values decide.
#' @param rank The number of features. By default it follows the numbers of
#'   samples and genes.
#' @param penalty,alpha `"l1"` or `"l2"`, and that penalty's strength in the
#'   regression that weighs the features for each group.
#' @param topFraction The share of each group's non-zero weights that is
#'   selected.
#' @param nStarts,maxGenes Feature genes are selected in this many
#'   decompositions, and at most so many are listed for a group.
#' @param maxSamples The most samples to fit on, drawn evenly from the groups.
#'   All others are projected.
#' @param sampleKey The column of donors. A labelled sample is called by a
#'   classifier that saw neither its label nor any of its donor's.
#' @inheritParams nonnegativeCP
#' @return `x`, or for a list a MultiAssayExperiment. For `keyAdded = "monti"`,
#'   `colData(x)$monti` and `monti_probability` are each sample's call and its
#'   probability, and `metadata(x)$monti` holds the rest: see
#'   [getFeatureGenes()]. The samples' factors `X_monti` and
#'   `monti_probabilities` are among the [sampleMatrices()].
#' @references Jung I et al. (2021). MONTI: A Multi-Omics Non-negative Tensor
#'   Decomposition Framework for Gene-Level Integrative Analysis. Frontiers in
#'   Genetics 12:682841.
#' @seealso [plotMONTIFactors()], [classifySamples()]
#' @examples
#' data(miniACC)
#' acc <- runMONTI(miniACC, "C1A.C1B", rank = 6,
#'     experiments = c("RNASeq2GeneNorm", "gistict"))
#' getFeatureGenes(acc, nGenes = 3)
#' @aliases runMONTI,MultiAssayExperiment-method runMONTI,list-method
#'   runMONTI,SummarizedExperiment-method runMONTI,ANY-method
#' @export
runMONTI <- function(
        x, groupby, geneMaps = NULL, experiments = NULL, assay = NULL,
        genes = "measured", mean = "arithmetic", log = NULL, quantile = NULL,
        rank = NULL, penalty = "l1", alpha = 0.01, topFraction = 0.2,
        nStarts = 5, maxGenes = 100, maxSamples = 5000, maxIter = NULL,
        tol = 2e-4, nRestarts = 1, solver = "hals", keyAdded = "monti",
        seed = 0, nJobs = NULL, replicates = NULL, sampleKey = NULL) {
    .compute("runMONTI", environment())
}
.makeGeneric("runMONTI")

#' Evaluate MONTI on held-out samples
#'
#' Normalisation, decomposition, selection and classifier are all fitted inside
#' each fold. If the groups were themselves found in these omics, as MONET's
#' are, a high score shows that the genes capture them, not that they are real.
#'
#' * `crossValidateMONTI()` measures the accuracy.
#' * `compareMONTIOmics()` compares subsets of the omics, on the samples that
#'   have them all.
#' * `compareMONTIRanks()` gathers evidence for the rank: how alike random
#'   starts cluster the samples, the error on hidden entries and, with
#'   `groupby`, the weighted F1.
#' * `searchMONTI()` tries every combination of rank, penalty and alpha. The
#'   best of many scores is optimistic.
#' * `screenMONTI()` finds which clinical columns the omics explain.
#'
#' @inheritParams runMONTI
#' @inheritParams testSurvival
#' @param nFolds The number of stratified folds. A donor stays in one.
#' @param subsets A list of vectors of experiments. By default every subset of
#'   up to four; of more, each alone, all but each, and all.
#' @param ranks,alphas,penalties The values to try. By default ranks from a
#'   tenth of the default to twice it, alphas from 0.001 to 0.1, and `"l1"`.
#' @param nRuns The number of random starts to compare.
#' @param columns The columns of `colData` to screen. By default all that fit
#'   `maxGroups`, `minSize` and `maxShare`.
#' @param maxGroups,maxShare Skip a column with more groups than this, or whose
#'   largest group holds more than this share, unless it is named in `columns`.
#' @param minSize Smaller groups count as unlabelled.
#' @param ... Options of [runMONTI()], such as `geneMaps`, `rank` and `nJobs`.
#' @return `x`, with the result in `metadata(x)[[keyAdded]]`.
#'   [getMONTIScores()] returns its table. `crossValidateMONTI()` also writes
#'   each sample's held-out call to `colData(x)[[keyAdded]]`.
#' @seealso [getMONTIConfusion()], [plotMONTIConfusion()]
#' @examples
#' data(miniACC)
#' acc <- miniACC[, , c("RNASeq2GeneNorm", "gistict")]
#' acc <- crossValidateMONTI(acc, "C1A.C1B", nFolds = 2, rank = 4)
#' getMONTIScores(acc, pooled = TRUE)
#'
#' acc <- compareMONTIOmics(acc, "C1A.C1B", nFolds = 2, rank = 4)
#' acc <- compareMONTIRanks(acc, ranks = 2:3, nRuns = 2)
#' acc <- searchMONTI(acc, "C1A.C1B", ranks = 3:4, alphas = 0.01, nFolds = 2)
#' acc <- screenMONTI(acc, c("C1A.C1B", "gender"), nFolds = 2, rank = 4)
#' getMONTIScores(acc, "monti_screen")
#' @export
crossValidateMONTI <- function(
        x, groupby, nFolds = 10, sampleKey = NULL, experiments = NULL,
        assay = NULL, keyAdded = "monti_cv", seed = 0,
        replicates = NULL, ...) {
    .compute("crossValidateMONTI", environment())
}

#' @rdname crossValidateMONTI
#' @export
compareMONTIOmics <- function(
        x, groupby, subsets = NULL, nFolds = 5, sampleKey = NULL,
        experiments = NULL, assay = NULL, keyAdded = "monti_omic_subsets",
        seed = 0, replicates = NULL, ...) {
    .compute("compareMONTIOmics", environment())
}

#' @rdname crossValidateMONTI
#' @export
compareMONTIRanks <- function(
        x, groupby = NULL, ranks = NULL, nRuns = 5, nFolds = 5,
        sampleKey = NULL, experiments = NULL, assay = NULL,
        keyAdded = "monti_rank", seed = 0, replicates = NULL, ...) {
    .compute("compareMONTIRanks", environment())
}

#' @rdname crossValidateMONTI
#' @export
searchMONTI <- function(
        x, groupby, ranks = NULL, alphas = NULL, penalties = NULL, nFolds = 5,
        sampleKey = NULL, experiments = NULL, assay = NULL,
        keyAdded = "monti_search", seed = 0, replicates = NULL, ...) {
    .compute("searchMONTI", environment())
}

#' @rdname crossValidateMONTI
#' @export
screenMONTI <- function(
        x, columns = NULL, maxGroups = 4, minSize = 10, maxShare = 0.9,
        nFolds = 5, sampleKey = NULL, experiments = NULL, assay = NULL,
        keyAdded = "monti_screen", seed = 0, replicates = NULL, ...) {
    .compute("screenMONTI", environment())
}
