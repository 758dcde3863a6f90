#' Write a report on the groups
#'
#' One self-contained web page: the findings in words, figures and tables, and
#' the methods. Markers are always computed. Any other analysis is run if its
#' options are given, and otherwise shown if `x` holds its result for these
#' groups, as is a result of MONTI.
#'
#' @inheritParams testSurvival
#' @inheritParams testClinical
#' @inheritParams testMarkers
#' @inheritParams runMONET
#' @param path The `.html` file to write.
#' @param groupby The column of groups. By default MONET's modules, or else the
#'   groups that MONTI was given.
#' @param clinical The columns of `colData` to test against the groups.
#' @param condition A column between whose values the groups' shares are
#'   compared: see [testAbundance()].
#' @param nResamples The number of reruns of MONET that measure stability.
#' @param title The page's heading.
#' @param overwrite Whether an existing file may be replaced.
#' @return `path`, invisibly.
#' @examples
#' cells <- runMONET(simulateCells(100))
#' page <- writeReport(cells, tempfile(fileext = ".html"))
#' if (interactive()) browseURL(page)
#' @export
writeReport <- function(
        x, path, groupby = NULL, time = NULL, event = NULL, eventValue = NULL,
        covariates = NULL, clinical = NULL, categorical = NULL,
        mutations = NULL, sampleKey = NULL, condition = NULL, geneSets = NULL,
        nResamples = NULL, title = NULL, seed = NULL, nJobs = NULL,
        overwrite = FALSE, replicates = NULL) {
    path <- path.expand(path)
    .read("writeReport", environment(), reads = "all")
    invisible(path)
}
