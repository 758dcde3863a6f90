#' Find modules of samples with MONET
#'
#' Finds modules of samples, each on its own subset of the omics. Any sample
#' may lack any omic, and one that fits no module is lonely. [getModules()] says
#' of each module whether it is distinct, a slice of a continuum, a mixture or
#' technical. TCGA's normal tissue and controls are known by their barcodes, and
#' left out.
#'
#' An option that concerns an experiment takes one value for all, or values
#' named by experiment, such as `assay = c(rna = "counts")`.
#'
#' @param x A MultiAssayExperiment, whose columns are linked to patients through
#'   its `sampleMap`; a SingleCellExperiment, whose omics are the main
#'   experiment (named `mainExpName(x)`, or else `"main"`) and the `altExps`; a
#'   SummarizedExperiment; or a named list of features x samples matrices,
#'   matched by column name.
#' @param weighting How an omic becomes a signed graph. `"adaptive"` scales to
#'   millions of samples. `"consensus"` and `"gmm"` are the paper's.
#'   `"precomputed"` takes each experiment's `metadata()$monet_weights`, a
#'   matrix named by its columns, or the experiment itself if its rows and
#'   columns have the same names. A function gets an omic's preprocessed samples
#'   x features matrix and returns symmetric samples x samples weights.
#' @param nModules Find this many modules, or warn why that cannot be done. By
#'   default the data decide.
#' @param resolution Multiplies the number of modules that the data suggest, by
#'   dividing or joining them. For the adaptive weighting.
#' @param minSize The smallest module. By default 10, or fewer in a small set;
#'   under the paper's weightings at least a thirtieth of the samples.
#' @param nRestarts How often the search starts afresh. The best result is kept.
#' @param init A column of `colData` whose groups the search starts from.
#' @param restrictTo A column of `colData` followed by some of its groups, such
#'   as `c("monet", "M1")`: find modules among their samples alone. If
#'   `keyAdded` is that column, `"_R"` is appended to it.
#' @param batchKey One or more columns of `colData` whose batches' effects are
#'   removed, or a list of them named by experiment.
#' @param covariates The same for other columns: numbers are regressed out.
#' @param protect The same for columns whose differences the correction must
#'   keep, such as a condition with plates of its own.
#' @param sampleKey The column of donors, which later tests count, and resamples
#'   and folds keep whole. Later analyses inherit this and the three options
#'   before it, and so does `restrictTo`.
#' @param spatialKey Find regions of tissue from these coordinates: the name of
#'   a `reducedDim` (also in `metadata(x)$reducedDims`, as [importH5MU()] leaves
#'   it), two or three columns of `colData`, or `"spatial"` for those
#'   of a SpatialExperiment. See [plotSpatial()].
#' @param sectionKey The column of sections, within which neighbours are sought;
#'   `FALSE` if there is only one. By default a SpatialExperiment's `sample_id`.
#' @param nNeighbors The size of a neighbourhood. By default the data decide.
#' @param offset What is subtracted from every edge: the paper's C. Higher gives
#'   tighter modules on fewer omics. Each weighting has its own default.
#' @param experiments The experiments to use. By default all; MONET leaves out
#'   hashtags and spike-ins.
#' @param dimred A name in an experiment's `reducedDims`, or `"X"` for its
#'   assay. By default `"LSI"` or `"PCA"`, if it is there and neither `assay`
#'   nor `preprocessing` is given.
#' @param assay The name of the assay to read. By default the first.
#' @param preprocessing `"counts"`, `"panel"`, `"peaks"`, `"log"`, `"zscore"`,
#'   `"center"` or `"embedding"`. By default it is chosen from the values, shown
#'   in a message and stored.
#' @param omicWeights How much each experiment counts. By default 1.
#' @param axis `"features"` finds modules of features, matched by name across
#'   experiments. [getAssignments()] returns them.
#' @param keyAdded The name under which the result is stored.
#' @param seed A whole number, which gives the same result as that seed does in
#'   Python. `NULL` draws one from R's generator.
#' @param nJobs The number of threads, by default all cores. It never changes
#'   the result.
#' @param replicates What to do where an experiment has several columns of one
#'   patient: `"error"`, which names them; `"first"`, the one whose name sorts
#'   first; or `"mean"`. By default the policy of a result that `x` already
#'   holds, and otherwise `"error"`.
#' @return `x`, or for a list a MultiAssayExperiment. For `keyAdded = "monet"`:
#'
#'   * `colData(x)$monet` is a factor `M1`, `M2`, ... by falling size, and `NA`
#'     for a lonely sample.
#'   * `colData(x)$monet_score` and `monet_score_<experiment>` are the summed
#'     edge weights to the sample's own (or nearest) module.
#'   * `colData(x)$monet_probability` says how sure the sample's module is, and
#'     `monet_conflict` whether its experiments conflict: see [getOmicCalls()].
#'   * `metadata(x)$monet` holds `coverage`, `scores`, `modules`, `objective`,
#'     `params` and the `model` that [classifySamples()] needs.
#'   * [getScores()] gives the scores to every module, and [sampleMatrices()]
#'     `X_monet`, a joint embedding of the experiments. In a
#'     SingleCellExperiment that is also a `reducedDim`.
#' @references Rappoport N, Safra R, Shamir R (2020). MONET: Multi-omic module
#'   discovery by omic selection. PLoS Computational Biology 16:e1008182.
#' @seealso [getModules()], [plotCoverage()], [testSurvival()], [writeReport()]
#' @examples
#' data(miniACC)
#' acc <- runMONET(miniACC)
#' table(acc$monet, useNA = "ifany")
#' getModules(acc)
#' @aliases runMONET,MultiAssayExperiment-method runMONET,list-method
#'   runMONET,SummarizedExperiment-method runMONET,ANY-method
#' @export
runMONET <- function(
        x, weighting = "adaptive", nModules = NULL, resolution = 1,
        minSize = NULL, nRestarts = 15, init = NULL, restrictTo = NULL,
        batchKey = NULL, covariates = NULL, protect = NULL, sampleKey = NULL,
        spatialKey = NULL, sectionKey = NULL, nNeighbors = NULL,
        offset = NULL, experiments = NULL, dimred = NULL, assay = NULL,
        preprocessing = NULL, omicWeights = NULL, axis = "samples",
        keyAdded = "monet", seed = 0, nJobs = NULL, replicates = NULL) {
    if (length(spatialKey) && is.null(sectionKey) && .isSpatial(x)) {
        sectionKey <- "sample_id"
    }
    .compute("runMONET", environment())
}
.makeGeneric("runMONET")
