#' Call new samples by a reference
#'
#' Gives new samples the modules, MONTI subtypes or labels of a reference, each
#' with a probability, or no call if they are unlike it. They go through the
#' reference's own preparation, and may lack experiments and features, which
#' are matched by identifier. A shift of batch, platform or normalisation is
#' removed, if the features are then correlated as in the reference. Without a
#' shift, or with fewer than ten samples, each is judged as it is.
#'
#' `writeModel()` saves all that this needs of a reference, and nothing of
#' single samples, in a small file that Python and the command line read too.
#'
#' @inheritParams runMONET
#' @param x The new samples, in any of the forms that [runMONET()] takes. For
#'   `writeModel()`, the reference.
#' @param reference The object that holds the result, such as one from
#'   [readRDS()] or [importH5MU()]; or the path of a file from `writeModel()`,
#'   which has settled `key` and `labels`.
#' @param key The name of the reference's result: `"monti"` for subtype calls,
#'   or `"panel"` for one of [choosePanel()].
#' @param labels A column of the reference's `colData` to transfer, in place of
#'   the result's own groups.
#' @param keyAdded The name under which `x` gets its result. By default `key`,
#'   or `labels` followed by `_predicted`.
#' @param batchKey The column of the new samples' own batches, each of which has
#'   its own shift. By default the reference's batch column, if `x` has it.
#' @param adapt Whether to remove shifts. By default if `x` is shown to be like
#'   the reference, and never for a panel.
#' @param assay The assay to read, or assays named by experiment. By default
#'   the one that the reference was told to use, or else the first.
#' @param dimred A name in `reducedDims` that is known to be in the very space
#'   of the reference's embedding. Without it the embeddings of `x` are never
#'   used: its assay is projected with the reference's rotation, or called by
#'   its features if there is none.
#' @param path The file to write, such as `"model.h5ad"`.
#' @param overwrite Whether an existing file may be replaced.
#' @return `x`, with the calls, their `_probability`, and under `_unknown` why a
#'   sample has none. Without `labels` it also gets the other columns and
#'   matrices that [runMONET()] or [runMONTI()] writes. `writeModel()` returns
#'   `path`, invisibly.
#' @seealso [getUnknowns()]
#' @examples
#' cells <- simulateCells(300)
#' reference <- runMONET(cells[, 1:250])
#' placed <- classifySamples(cells[, 251:300], reference)
#' table(placed$monet, useNA = "ifany")
#'
#' path <- tempfile(fileext = ".h5ad")
#' writeModel(reference, path, labels = "cell_type")
#' placed <- classifySamples(placed, path, keyAdded = "call")
#' table(placed$call, placed$cell_type, useNA = "ifany")
#' @aliases classifySamples,MultiAssayExperiment-method
#'   classifySamples,SummarizedExperiment-method classifySamples,list-method
#'   classifySamples,ANY-method
#' @export
classifySamples <- function(
        x, reference, key = "monet", keyAdded = NULL, assay = NULL,
        dimred = NULL, nJobs = NULL, replicates = NULL, labels = NULL,
        batchKey = NULL, adapt = NULL) {
    if (!rlang::is_string(reference)) .requireReference(reference)
    .compute("classifySamples", environment(), reads = "fitted")
}
.makeGeneric("classifySamples")

#' @rdname classifySamples
#' @export
writeModel <- function(
        x, path, key = "monet", labels = NULL, overwrite = FALSE) {
    .read("writeModel", environment(), reads = "fitted")
    invisible(path)
}

#' What classification found out about new samples
#'
#' @param x An object with a result of [classifySamples()].
#' @param key The name of the result.
#' @param of `"markers"`, or `"survival"` if [testSurvival()] was run on the
#'   reference before `x` was classified, and on `x` since.
#' @return A data frame.
#'
#'   * `getUnknowns()`: a row for each sample without a call. The `reason` is
#'     `"new"`, `"between"` the `nearest` group and the `second`, or
#'     `"not measured"`; `omic` is where a new sample fits least.
#'   * `getReplication()`: for each group and experiment, a `p_value` that is
#'     small if the reference's markers vary together more than within its
#'     groups, the share that differ in the `same_direction`, and their
#'     `relative_effect`. For survival, the `hazard_ratio` in `x` for a doubling
#'     of a group's hazard in the reference.
#' @examples
#' cells <- simulateCells(300)
#' placed <- classifySamples(cells[, 201:300], runMONET(cells[, 1:200]))
#' getUnknowns(placed)
#' head(getReplication(placed))
#' @export
getUnknowns <- function(x, key = "monet") .read("getUnknowns", environment())

#' @rdname getUnknowns
#' @export
getReplication <- function(x, key = "monet", of = "markers") {
    .read("getReplication", environment())
}

.requireReference <- function(reference) {
    if (!is(reference, "Annotated")) {
        stop("`reference` must be the object that holds the result, not a ",
            class(reference)[1], ".",
            call. = FALSE
        )
    }
}

#' Choose a small assay
#'
#' `choosePanel()` chooses a few features that tell the groups apart, and locks
#' a classifier on them, which [classifySamples()] and [writeModel()] use with
#' `key = "panel"`. Its accuracy is that of nested cross-validation.
#'
#' @inheritParams runMONET
#' @param groupby The column of groups.
#' @param nFeatures The panel's size. The accuracy is also measured from an
#'   eighth of it to twice as many.
#' @param experiments The experiments to choose from; by default all.
#' @param candidates The features to choose from; or the name of a result of
#'   [runMONTI()], for its feature genes.
#' @param sampleKey The column of donors, who are held out whole. By default one
#'   that is named like donors.
#' @param nFolds The number of outer folds.
#' @param key,keyAdded The name of the result.
#' @param of `"features"`, or `"accuracy"` for a row a size.
#' @param ... The options of every figure: see [plotCoverage()].
#' @return `choosePanel()` returns `x` with the result, and `getPanel()` a data
#'   frame. `plotPanel()` draws the accuracy against the size.
#' @examples
#' cells <- simulateCells(300)
#' known <- choosePanel(cells[, 1:250], "cell_type", nFeatures = 8, nFolds = 2)
#' getPanel(known)
#' plotPanel(known)
#' called <- classifySamples(cells[, 251:300], known, key = "panel")
#' table(called$panel, called$cell_type)
#' @export
choosePanel <- function(
        x, groupby = "monet", nFeatures = 30, experiments = NULL, assay = NULL,
        candidates = NULL, sampleKey = NULL, nFolds = 5, keyAdded = "panel",
        seed = 0, nJobs = NULL, replicates = NULL) {
    .compute("choosePanel", environment())
}

#' @rdname choosePanel
#' @export
getPanel <- function(x, key = "panel", of = "features") {
    .read("getPanel", environment())
}

#' @rdname choosePanel
#' @export
plotPanel <- function(x, key = "panel", ...) .draw("plotPanel", environment())
