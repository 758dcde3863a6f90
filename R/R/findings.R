#' Compare survival between groups
#'
#' Kaplan-Meier curves, permutation log-rank tests and a Cox model. Samples
#' without a group, a time, an event or a stratum are left out. Those that lack
#' a covariate are left out of the Cox model alone.
#'
#' @inheritParams runMONET
#' @param x An object that [runMONET()] takes.
#' @param groupby The column of `colData` with the groups: modules, clusters or
#'   known subtypes. Lonely samples are no group. `testSurvival()` and
#'   `testMarkers()` take a score or another amount as one continuous term.
#' @param time The column with the time to the event or to the last follow-up.
#' @param event The column that says whether the event happened: 0/1, logical,
#'   or words such as Alive/Dead. A coding that could be read both ways, such as
#'   1/2, is an error unless `eventValue` is given.
#' @param eventValue The values of `event` that mean an event.
#' @param covariates Columns to adjust for, numbers or labels.
#' @param interaction A further covariate, such as the treatment, whose effect
#'   may differ between the groups.
#' @param categorical Those of the columns whose numbers are labels, not
#'   amounts.
#' @param strata Columns of labels, such as stage or hospital. The log-rank
#'   tests and the Cox model compare the groups only within each combination.
#' @param maxTime End the follow-up at this time: anyone followed for longer is
#'   censored there.
#' @param sampleKey The column of donors, whose columns are not independent, so
#'   that each donor counts once. By default a column named like `donor`,
#'   `patient` or `sample`, if what is tested is constant within it. `FALSE`
#'   counts every sample.
#' @param nPermutations The most permutations to draw. Drawing stops sooner once
#'   the p-values are precise.
#' @param keyAdded The name of the result in `metadata(x)`. By default `groupby`
#'   followed by the analysis, such as `"monet_survival"`.
#' @return `x`, with the result that [getSurvival()], [getKaplanMeier()],
#'   [getFollowUp()], [getCox()], [getProportionalHazards()], [plotSurvival()]
#'   and [plotForest()] read.
#' @examples
#' data(miniACC)
#' miniACC$days <- with(colData(miniACC),
#'     ifelse(vital_status == 1, days_to_death, days_to_last_followup))
#' acc <- testSurvival(miniACC, "C1A.C1B", time = "days",
#'     event = "vital_status", nPermutations = 1000)
#' getSurvival(acc, "C1A.C1B")
#' @export
testSurvival <- function(
        x, groupby = "monet", time, event, eventValue = NULL,
        covariates = NULL, categorical = NULL, sampleKey = NULL,
        nPermutations = NULL, seed = 0, keyAdded = NULL, strata = NULL,
        maxTime = NULL, interaction = NULL) {
    .compute("testSurvival", environment(), reads = "none")
}

#' Test clinical columns and mutations against groups
#'
#' Labels get a chi-square test and numbers a Kruskal-Wallis test, both by
#' permutation: over all groups, and for each group against the rest. Benjamini
#' and Hochberg's correction is applied to the columns and to the mutations
#' separately. Given covariates or the mutation burden, a variable of two values
#' gets the score test of logistic regression.
#'
#' @inheritParams testSurvival
#' @inheritParams runMONET
#' @param columns The columns of `colData` to test.
#' @param mutations The name of an experiment that holds 0 for no mutation, and
#'   1 or a count for a mutation.
#' @param minMutated Genes mutated in fewer grouped samples are not tested.
#' @param givenBurden Whether to test each gene given the log of the number of
#'   other genes that a sample has mutated.
#' @return `x`, with the result that [getClinical()] and [getCharacteristics()]
#'   read.
#' @examples
#' data(miniACC)
#' acc <- testClinical(miniACC, "C1A.C1B", c("gender", "years_to_birth"),
#'     nPermutations = 1000)
#' getClinical(acc, "C1A.C1B")
#' @export
testClinical <- function(
        x, groupby = "monet", columns = NULL, categorical = NULL,
        mutations = NULL, minMutated = 3, sampleKey = NULL,
        nPermutations = NULL, seed = 0, keyAdded = NULL, replicates = NULL,
        covariates = NULL, givenBurden = TRUE) {
    .compute("testClinical", environment(), reads = "none")
}

#' Compare the groups' shares between conditions
#'
#' The donor is the unit. Its numbers of cells get the test that [testMarkers()]
#' gives to summed counts, and a change is judged against the groups that change
#' least. Lonely cells are left out.
#'
#' @inheritParams testSurvival
#' @param sampleKey The column of donors. By default that of [runMONET()], or
#'   one that is named or laid out like them.
#' @param condition The column of conditions, each of which needs two donors.
#'   Numbers with more than two values are tested as a trend.
#' @param reference The condition that the others are compared with. By default
#'   the first.
#' @param batchKey,covariates Columns to adjust for, as in [testMarkers()].
#' @return `x`, with the result that [getAbundance()] reads.
#' @examples
#' cells <- runMONET(simulateCells(300))
#' cells$donor <- rep(1:6, 50)
#' cells$disease <- ifelse(cells$donor > 3, "ill", "healthy")
#' cells <- testAbundance(cells, sampleKey = "donor", condition = "disease")
#' getAbundance(cells)
#' @export
testAbundance <- function(
        x, groupby = "monet", sampleKey = NULL, condition, reference = NULL,
        keyAdded = NULL, batchKey = NULL, covariates = NULL) {
    .compute("testAbundance", environment(), reads = "none")
}

#' Find each group's markers, and the gene sets among them
#'
#' `testMarkers()` finds the features that are higher or lower in each group
#' than in the others. Between donors, counts are summed and get a negative
#' binomial quasi-likelihood test, as in edgeR. All else gets a moderated
#' t-test, as in limma, or Fisher's exact test in an omic of 0 and 1. If the
#' groups were found in these same omics, the p-values are optimistic.
#'
#' `testEnrichment()` then tests which gene sets rank high or low among each
#' group's markers, allowing for expression level and correlation. Modules of
#' features need no markers, and get the hypergeometric test.
#'
#' Both correct by Benjamini and Hochberg within each group and experiment.
#'
#' @inheritParams testSurvival
#' @inheritParams runMONET
#' @param experiments The experiments to test. By default all.
#' @param assay The assay to read, or assays named by experiment. By default the
#'   one that MONET read, or else the first.
#' @param normalise Whether to remove sequencing depth and take logs where the
#'   values call for it: one answer, or answers named by experiment. By default
#'   yes, unless MONET took that matrix as already normalised.
#' @param reference A group to compare the others with, in place of the rest.
#' @param alternative `"two-sided"`, `"greater"` (higher in the group) or
#'   `"less"`.
#' @param batchKey,covariates Columns to adjust for: batches, and numbers or
#'   labels. By default those of [runMONET()]; `character()` for none.
#' @param within A column of groups, such as the modules, in each of which
#'   `groupby` is tested.
#' @param geneSets A GMT file, a named list of genes, or a data frame of two
#'   columns: set and gene.
#' @param direction `"both"`, `"up"` or `"down"`: which sets to look for.
#' @param maxQ,nTop The largest q-value of the markers that are named beside a
#'   set, and the most to take for a group (`NULL` for all).
#' @param minSize,maxSize Sets with fewer or more measured genes are not tested.
#' @param markersKey The `keyAdded` of `testMarkers()`, if one was given.
#' @return `x`, with the result that [getMarkers()] or [getEnrichment()] reads.
#' @seealso [plotMarkerHeatmap()], [plotVolcano()]
#' @examples
#' data(miniACC)
#' acc <- testMarkers(miniACC, "C1A.C1B", experiments = "RNASeq2GeneNorm")
#' getMarkers(acc, "C1A.C1B", nTop = 3)
#'
#' cycle <- c("CCNB1", "CCNE1", "CCNE2", "CDK1", "CHEK1", "FOXM1", "PCNA")
#' acc <- testEnrichment(acc, "C1A.C1B", geneSets = list(cycle = cycle))
#' getEnrichment(acc, "C1A.C1B")
#' @export
testMarkers <- function(
        x, groupby = "monet", experiments = NULL, assay = NULL,
        normalise = NULL, reference = NULL, alternative = "two-sided",
        sampleKey = NULL, keyAdded = NULL, replicates = NULL, batchKey = NULL,
        covariates = NULL, within = NULL) {
    .compute("testMarkers", environment())
}

#' @rdname testMarkers
#' @export
testEnrichment <- function(
        x, groupby = "monet", geneSets, experiments = NULL, direction = "both",
        maxQ = 0.05, nTop = 200, minSize = 5, maxSize = 500, markersKey = NULL,
        keyAdded = NULL, replicates = NULL) {
    .compute("testEnrichment", environment())
}

#' Test whether modules return when samples or omics are taken away
#'
#' Each rerun has the options of the stored run, and a seed of its own.
#'
#' * `testStability()` reruns MONET on random subsets of the samples.
#' * `crossValidateMONET()` reruns it without each fold, and classifies the
#'   fold.
#' * `testOmicDropping()` takes an omic from some samples, and reruns it.
#'
#' @inheritParams testSurvival
#' @inheritParams runMONET
#' @param x An object with a result of [runMONET()].
#' @param groupby The name of that result.
#' @param nResamples,nFolds,nRepeats The number of reruns.
#' @param fraction The share of the samples in each subset or, in
#'   `testOmicDropping()`, of the samples with several omics that lose one.
#' @param independent Take each omic from `fraction` of its samples instead, so
#'   that a sample may lose several.
#' @param sampleKey A column of donors, which are drawn or held out whole.
#' @param truth A column of known labels, to measure accuracy.
#' @return `x`, with the result that [getStability()], [getCrossValidation()] or
#'   [getOmicDropping()] reads, and [plotStability()] draws. `testStability()`
#'   also writes to `colData(x)$monet_stability` how often each sample stayed
#'   with its module.
#' @examples
#' cells <- runMONET(simulateCells(200))
#' cells <- testStability(cells, nResamples = 2)
#' cells <- crossValidateMONET(cells, nFolds = 2)
#' cells <- testOmicDropping(cells, nRepeats = 1)
#' getStability(cells)
#' getCrossValidation(cells)
#' getOmicDropping(cells)
#' plotStability(cells)
#' @export
testStability <- function(
        x, groupby = "monet", nResamples = 20, fraction = 0.8,
        sampleKey = NULL, seed = 0, nJobs = NULL, keyAdded = NULL,
        replicates = NULL) {
    .compute("testStability", environment(), reads = "fitted")
}

#' @rdname testStability
#' @export
crossValidateMONET <- function(
        x, groupby = "monet", nFolds = 10, sampleKey = NULL, truth = NULL,
        seed = 0, nJobs = NULL, keyAdded = NULL, replicates = NULL) {
    .compute("crossValidateMONET", environment(), reads = "fitted")
}

#' @rdname testStability
#' @export
testOmicDropping <- function(
        x, groupby = "monet", fraction = 0.4, independent = FALSE,
        nRepeats = 10, truth = NULL, seed = 0, nJobs = NULL,
        keyAdded = NULL, replicates = NULL) {
    .compute("testOmicDropping", environment(), reads = "fitted")
}
