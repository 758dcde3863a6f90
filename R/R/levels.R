#' Nested levels, from lineages to subsets
#'
#' `findLevels()` joins and divides a run's modules into up to eight nested
#' levels, each with its evidence. `useLevel()` makes one of them a result of
#' its own. Samples near a boundary may then move or become lonely: few where
#' gaps part the modules, many in a level that cuts a continuum.
#'
#' @inheritParams runMONET
#' @inheritParams plotCoverage
#' @param x An object with a result of [runMONET()] under the adaptive
#'   weighting.
#' @param groupby,key The name of that result.
#' @param nResamples How often the levels are found again on 80% of the samples.
#' @param level A level's name, such as `"L3"`. `plotConsensus()` takes the
#'   run's own by default.
#' @param keyAdded The name of the new result. By default `key` and `level`, as
#'   in `"monet_L3"`.
#' @param perModule Give a row for each module of each level.
#' @return `findLevels()` and `useLevel()` return `x` with the result.
#'
#'   * `getLevels()`: each sample's module in each level.
#'   * `getLevelEvidence()`: each level's median `separation` and `gap_share`;
#'     its `stability`, `pac`, `silhouette` and how often it was `chosen` by the
#'     resamples, each also of a copy without groups (`null_`). Or each
#'     module's evidence, with the AUC of each omic for its split.
#'   * `plotLevels()` draws the tree, `plotLevelEvidence()` the evidence, and
#'     `plotConsensus()` how often samples were clustered together.
#' @examples
#' cells <- findLevels(runMONET(simulateCells(200)), nResamples = 2)
#' getLevelEvidence(cells)
#' head(getLevels(cells))
#' plotLevels(cells)
#' plotLevelEvidence(cells)
#' plotConsensus(cells)
#' table(useLevel(cells, "L1")$monet_L1)
#' @export
findLevels <- function(
        x, groupby = "monet", nResamples = 5, seed = 0, nJobs = NULL,
        replicates = NULL) {
    .compute("findLevels", environment(), reads = "fitted")
}

#' @rdname findLevels
#' @export
useLevel <- function(
        x, level, key = "monet", keyAdded = NULL, nJobs = NULL,
        replicates = NULL) {
    .compute("useLevel", environment(), reads = "fitted")
}

#' @rdname findLevels
#' @export
getLevels <- function(x, groupby = "monet") .read("getLevels", environment())

#' @rdname findLevels
#' @export
getLevelEvidence <- function(x, groupby = "monet", perModule = FALSE) {
    .read("getLevelEvidence", environment())
}

#' @rdname findLevels
#' @export
plotLevels <- function(x, groupby = "monet", ...) {
    .draw("plotLevels", environment())
}

#' @rdname findLevels
#' @export
plotLevelEvidence <- function(x, groupby = "monet", ...) {
    .draw("plotLevelEvidence", environment())
}

#' @rdname findLevels
#' @export
plotConsensus <- function(x, groupby = "monet", level = NULL, ...) {
    .draw("plotConsensus", environment())
}
