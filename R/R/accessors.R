#' MONET's results as data frames
#'
#' @param x An object with a result of [runMONET()] or, except for
#'   `getModules()` and `getSeparation()`, of [classifySamples()].
#' @param key The name of the result.
#' @param columns Columns of `colData` to check, in place of the usual ones.
#' @param omic The experiment whose scores to give, covered or not. By default
#'   the sum over each module's omics.
#' @param lonely The name of the group of samples without a module.
#' @return A data frame.
#'
#'   * `getModules()`: a row a module as it was found, with its `size`, the
#'     `omics` that it covers, its `weight` and its `p_value`. Under the
#'     adaptive weighting that is the p-value of a gap, and each module has a
#'     `verdict` (distinct, slice, mixture or technical) with its `reason`, its
#'     `branch` in the tree, its `separation` from the nearest module, and
#'     `p_confirmed`, for omics that agree on it, as they do along a gradient.
#'   * `getAssignments()`: a row a sample (or feature), with its module and
#'     scores.
#'   * `getLabels()`: the modules alone, as a factor without `NA`.
#'   * `getScores()`: every sample's association score to every module.
#'   * `getOmicCalls()`: the module that each experiment alone points to, and
#'     whether they `conflict`, as in a swapped sample: see [getSwaps()].
#'   * `getSeparation()`: the `auc` with which each `omic` tells each
#'     `module` from the rest, and from each other module (`versus`).
#'   * `getConfounding()`: whether each module `follows` each technical
#'     `variable`, such as depth or a column that names batches. For batches
#'     that were removed, `mixing_before` and `mixing_after` run from 0, for
#'     neighbours that are never of different batches, to 1, as by chance.
#' @examples
#' cells <- runMONET(simulateCells(200))
#' getModules(cells)
#' head(getAssignments(cells))
#' head(getScores(cells, omic = "rna"))
#' head(getOmicCalls(cells))
#' head(getSeparation(cells))
#' @export
getModules <- function(x, key = "monet") .read("getModules", environment())

#' @rdname getModules
#' @export
getAssignments <- function(x, key = "monet") {
    .read("getAssignments", environment())
}

#' @rdname getModules
#' @export
getLabels <- function(x, key = "monet", lonely = "lonely") {
    .read("getLabels", environment())
}

#' @rdname getModules
#' @export
getScores <- function(x, key = "monet", omic = NULL) {
    .read("getScores", environment())
}

#' @rdname getModules
#' @export
getOmicCalls <- function(x, key = "monet") {
    .read("getOmicCalls", environment())
}

#' @rdname getModules
#' @export
getConfounding <- function(x, key = "monet", columns = NULL) {
    .read("getConfounding", environment())
}

#' @rdname getModules
#' @export
getSeparation <- function(x, key = "monet") {
    .read("getSeparation", environment())
}

#' Stored findings as data frames
#'
#' A finding is refused if its groups have changed since it was computed.
#'
#' @param x An object with the result of the matching test.
#' @param groupby The column of groups that was tested.
#' @param perGroup Give rows for each group against the rest, in place of rows
#'   for all groups together. For `getCox()`, the effect of the `interaction` in
#'   each group.
#' @param within Keep only the tests within these groups.
#' @param pairwise Give a row for each pair of groups, tested without the
#'   others.
#' @param tidy Give numbers, with a row for each variable, level and group, in
#'   place of the table to print.
#' @param key The result's `keyAdded`, if one was given.
#' @param groups,experiments Keep only these groups, or these experiments.
#' @param maxQ Keep only rows with at most this q-value.
#' @param nTop Keep only this many raised features, or gene sets, for each group
#'   and experiment.
#' @return A data frame. A permutation `p_value` comes with its 95% interval,
#'   `p_low` to `p_high`, and with `p_asymptotic`.
#'
#'   * `getSurvival()`: the log-rank tests of [testSurvival()], and the Cox
#'     model's test of the groups given the covariates.
#'   * `getKaplanMeier()`: for each `group` and `time`, the numbers `at_risk`
#'     and `survival` with its interval, `low` to `high`.
#'   * `getFollowUp()`: each compared sample's `group`, `time` and `event`.
#'   * `getCox()`: each term's `hazard_ratio`, its interval and its `p_value`.
#'   * `getProportionalHazards()`: the test of `survival::cox.zph()` for each
#'     `variable`, and last for all together.
#'   * `getCharacteristics()`: the variables of [testClinical()] described by
#'     group, as a paper's "Table 1".
#'   * `getClinical()`: the tests of [testClinical()], with each `effect`
#'     (Cramer's V or epsilon) and `q_value`.
#'   * `getAbundance()`: each `group`'s mean `share` in a `condition` of
#'     [testAbundance()] and in the reference, with `p_value` and `q_value`.
#'   * `getMarkers()`: for each `group`, `omic` and `feature` of
#'     [testMarkers()], the `effect` (Cohen's d), `log2_fold_change`, `auc`,
#'     `p_value` and `q_value`.
#'   * `getEnrichment()`: each `gene_set` of [testEnrichment()], with its
#'     `overlap`, `fold_enrichment`, `q_value` and the shared `genes`.
#'   * `getStability()`: each module's mean `jaccard` index with its best match
#'     in [testStability()], and how often it was `recovered` or `dissolved`;
#'     its best `auc` and its number of `markers`. Columns that start with
#'     `null_` are of a copy of the data without groups.
#'   * `getCrossValidation()`: for each `fold` of [crossValidateMONET()], the
#'     `stability` and `rfc`, the Rand index following classification.
#'   * `getOmicDropping()`: for each repeat of [testOmicDropping()], the `ari`
#'     with the modules of the full data.
#' @examples
#' data(miniACC)
#' miniACC$days <- with(colData(miniACC),
#'     ifelse(vital_status == 1, days_to_death, days_to_last_followup))
#' acc <- testSurvival(miniACC, "COC", time = "days", event = "vital_status",
#'     nPermutations = 1000)
#' getSurvival(acc, "COC", perGroup = TRUE)
#' head(getKaplanMeier(acc, "COC"))
#' getCox(acc, "COC")
#' @export
getSurvival <- function(
        x, groupby = "monet", perGroup = FALSE, key = NULL, pairwise = FALSE) {
    .read("getSurvival", environment())
}

#' @rdname getSurvival
#' @export
getKaplanMeier <- function(x, groupby = "monet", key = NULL) {
    .read("getKaplanMeier", environment())
}

#' @rdname getSurvival
#' @export
getCox <- function(x, groupby = "monet", key = NULL, perGroup = FALSE) {
    .read("getCox", environment())
}

#' @rdname getSurvival
#' @export
getFollowUp <- function(x, groupby = "monet", key = NULL) {
    .read("getFollowUp", environment())
}

#' @rdname getSurvival
#' @export
getProportionalHazards <- function(x, groupby = "monet", key = NULL) {
    .read("getProportionalHazards", environment())
}

#' @rdname getSurvival
#' @export
getCharacteristics <- function(x, groupby = "monet", tidy = FALSE, key = NULL) {
    .read("getCharacteristics", environment())
}

#' @rdname getSurvival
#' @export
getClinical <- function(x, groupby = "monet", perGroup = FALSE, key = NULL) {
    .read("getClinical", environment())
}

#' @rdname getSurvival
#' @export
getAbundance <- function(x, groupby = "monet", key = NULL) {
    .read("getAbundance", environment())
}

#' @rdname getSurvival
#' @export
getMarkers <- function(
        x, groupby = "monet", groups = NULL, experiments = NULL, maxQ = NULL,
        nTop = NULL, key = NULL, within = NULL) {
    .read("getMarkers", environment())
}

#' @rdname getSurvival
#' @export
getEnrichment <- function(
        x, groupby = "monet", maxQ = NULL, nTop = NULL, key = NULL) {
    .read("getEnrichment", environment())
}

#' @rdname getSurvival
#' @export
getStability <- function(x, groupby = "monet", key = NULL) {
    .read("getStability", environment())
}

#' @rdname getSurvival
#' @export
getCrossValidation <- function(x, groupby = "monet", key = NULL) {
    .read("getCrossValidation", environment())
}

#' @rdname getSurvival
#' @export
getOmicDropping <- function(x, groupby = "monet", key = NULL) {
    .read("getOmicDropping", environment())
}

#' MONTI's results as data frames
#'
#' @param x An object with a result of [runMONTI()], or of one of the
#'   evaluations in [crossValidateMONTI()].
#' @param group One group or several. By default all.
#' @param nGenes The most genes to give for each group.
#' @param key The name of the result. For `getMONTIScores()` it is also
#'   `"monti_omic_subsets"`, `"monti_rank"`, `"monti_search"` or
#'   `"monti_screen"`.
#' @param of `"samples"`, `"genes"` or `"omics"` for that factor matrix, or
#'   `"groups"` for the regression weights.
#' @param selected Keep only the features that were selected for some group.
#' @param pooled Give a row a group, from the calls of all folds together.
#' @param proportions Give shares of each true group in place of counts.
#' @return A data frame.
#'
#'   * `getFeatureGenes()`: each group's genes, the clearest first, with the
#'     `omic` in which the gene differs most, its `difference` there, and the
#'     `frequency` with which the starts selected it.
#'   * `getMONTIFactors()`: a column a feature.
#'   * `getMONTIScores()`: an evaluation's scores.
#'   * `getMONTIConfusion()`: true groups x held-out calls.
#' @examples
#' data(miniACC)
#' acc <- miniACC[, , c("RNASeq2GeneNorm", "gistict")]
#' acc <- runMONTI(acc, "C1A.C1B", rank = 4)
#' getFeatureGenes(acc, nGenes = 3)
#' getMONTIFactors(acc, "omics")
#'
#' acc <- crossValidateMONTI(acc, "C1A.C1B", nFolds = 2, rank = 4)
#' getMONTIScores(acc)
#' getMONTIConfusion(acc)
#' @export
getFeatureGenes <- function(x, group = NULL, nGenes = NULL, key = "monti") {
    .read("getFeatureGenes", environment())
}

#' @rdname getFeatureGenes
#' @export
getMONTIFactors <- function(
        x, of = "samples", selected = FALSE, key = "monti") {
    .read("getMONTIFactors", environment())
}

#' @rdname getFeatureGenes
#' @export
getMONTIScores <- function(x, key = "monti_cv", pooled = FALSE) {
    .read("getMONTIScores", environment())
}

#' @rdname getFeatureGenes
#' @export
getMONTIConfusion <- function(x, key = "monti_cv", proportions = FALSE) {
    .read("getMONTIConfusion", environment())
}
