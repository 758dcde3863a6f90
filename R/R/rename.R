#' Name modules
#'
#' The new names are written into the column, and into every result that is
#' about the modules. Names given through `levels<-` are followed too, by every
#' table, figure, report and classification.
#'
#' Modules that are given one name merge in the column, and new samples are
#' called by that name. The tables of the run keep a row for each part, such as
#' `"T cells (M1)"`. Analyses of the unmerged modules must be run again.
#'
#' @param x An object with a result of [runMONET()] or [classifySamples()].
#' @param names The new names, named by the current ones. Other modules keep
#'   theirs.
#' @param key The name of the result.
#' @return `x`, with the new names.
#' @examples
#' cells <- runMONET(simulateCells(200))
#' cells <- renameModules(cells, c(M1 = "T cells"))
#' getModules(cells)
#' @export
renameModules <- function(x, names, key = "monet") {
    .compute("renameModules", environment(), reads = "none")
}
