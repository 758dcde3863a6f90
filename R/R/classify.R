#' Place new samples by a stored result
#'
#' Each sample is judged alone, after the reference's own preprocessing. It may
#' lack omics. Experiments and features are matched by name. Under MONET a
#' sample joins the module of greatest gain, or is lonely if no gain is
#' positive. Under MONTI it gets a call and probabilities.
#'
#' @inheritParams runMONET
#' @param x The new samples, in any of the forms that [runMONET()] takes, with
#'   values on the reference's scale (raw or logged alike).
#' @param reference The object that holds the result, such as one from
#'   [readRDS()] or [importH5MU()]. Its assays are not read.
#' @param key The name of the reference's result: `"monti"` for subtype calls.
#' @param keyAdded The name under which `x` gets its result. By default `key`.
#' @param assay The assay to read, or assays named by experiment. By default
#'   the one that the reference was told to use, or else the first.
#' @param dimred A name in `reducedDims` that is known to be in the very space
#'   of the reference's embedding. Without it the embeddings of `x` are never
#'   used: its assay is projected with the reference's rotation, or refused if
#'   there is none.
#' @return `x`, with the columns and score matrices that [runMONET()] or
#'   [runMONTI()] writes.
#' @examples
#' cells <- simulateCells(300)
#' reference <- runMONET(cells[, 1:250])
#' placed <- classifySamples(cells[, 251:300], reference)
#' table(placed$monet, useNA = "ifany")
#' @aliases classifySamples,MultiAssayExperiment-method
#'   classifySamples,SummarizedExperiment-method classifySamples,list-method
#'   classifySamples,ANY-method
#' @export
classifySamples <- function(
        x, reference, key = "monet", keyAdded = NULL, assay = NULL,
        dimred = NULL, nJobs = NULL, replicates = NULL) {
    .requireReference(reference)
    .compute("classifySamples", environment(), reads = "fitted")
}
.makeGeneric("classifySamples")

.requireReference <- function(reference) {
    if (!is(reference, "Annotated")) {
        stop("`reference` must be the object that holds the result, not a ",
            class(reference)[1], ".",
            call. = FALSE
        )
    }
}
