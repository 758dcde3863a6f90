#' Get an experiment's values without its batches
#'
#' The normalised values without the batches and covariates that [runMONET()]
#' removed, for figures and other tools. Each feature's effects are estimated
#' within the modules and the protected columns, whose differences thus stay.
#' Give tests the uncorrected values and the design instead.
#'
#' @inheritParams getModules
#' @inheritParams runMONET
#' @param omic The experiment. It may be left out if there is only one.
#' @param assay The assay to read. By default the one that the run read.
#' @return A SummarizedExperiment with the modules in its `colData`.
#' @examples
#' cells <- simulateCells(200)
#' cells$run <- rep(c("a", "b"), 100)
#' getCorrected(runMONET(cells, batchKey = "run"), "rna")
#' @export
getCorrected <- function(
        x, omic = NULL, key = "monet", assay = NULL, replicates = NULL) {
    .fromOmic(.read("getCorrected", environment(), reads = "all"))
}
