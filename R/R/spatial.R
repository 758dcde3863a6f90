#' Draw and describe regions of tissue
#'
#' With `spatialKey`, [runMONET()] finds regions. A SpatialExperiment's
#' coordinates go by the name `"spatial"`, and its sections are its `sample_id`.
#'
#' * `plotSpatial()`: groups, a score or a feature on the tissue, with a panel a
#'   section and equal axes.
#' * `getComposition()`: each region's make-up by a column of cell types.
#' * `getBorders()`: which regions border which.
#'
#' @inheritParams plotCoverage
#' @param color A column of `colData`, or else a feature, whose experiment can
#'   be named as in `"rna:MBP"`.
#' @param sections The sections to draw; by default all.
#' @param spatialKey,sectionKey As in [runMONET()]. By default those of the run.
#' @param assay The assay that holds the feature. By default the run's.
#' @param maxSamples The most samples to draw. More are thinned at random.
#' @param column The column of `colData` that holds the types.
#' @param groupby The column of regions.
#' @return `plotSpatial()` returns `NULL`, invisibly, or with `asTable` a data
#'   frame. `getComposition()` has a row for each `group` and `type`, with the
#'   `count`, its `share` of the group, and the `enrichment` over all groups.
#'   `getBorders()` has one for each `group` and `neighbor`, with the `links`
#'   between their samples, their `share` of the group's border, and the number
#'   of `sections` in which they meet.
#' @examples
#' cells <- simulateCells(600)
#' cells$x <- as.integer(factor(cells$cell_type)) + runif(600)
#' cells$y <- runif(600, 0, 5)
#' cells <- runMONET(cells, spatialKey = c("x", "y"))
#' plotSpatial(cells)
#' getBorders(cells)
#' head(getComposition(cells, "cell_type"))
#' @export
plotSpatial <- function(
        x, color = "monet", sections = NULL, spatialKey = NULL,
        sectionKey = NULL, assay = NULL, maxSamples = 100000, ...) {
    if (is.null(sectionKey) && .isSpatial(x)) sectionKey <- "sample_id"
    .draw("plotSpatial", environment(), reads = "all")
}

#' @rdname plotSpatial
#' @export
getComposition <- function(x, column, groupby = "monet") {
    .read("getComposition", environment())
}

#' @rdname plotSpatial
#' @export
getBorders <- function(
        x, groupby = "monet", spatialKey = NULL, sectionKey = NULL) {
    if (is.null(sectionKey) && .isSpatial(x)) sectionKey <- "sample_id"
    .read("getBorders", environment(), reads = "all")
}

.isSpatial <- function(x) {
    found <- if (is(x, "MultiAssayExperiment")) experiments(x) else list(x)
    any(vapply(as.list(found), inherits, TRUE, "SpatialExperiment"))
}

# Where SpatialExperiment's spatialCoords() reads, so that it need not be there.
.coordinates <- function(experiment) {
    places <- SingleCellExperiment::int_colData(experiment)$spatialCoords
    if (length(places)) places
}
