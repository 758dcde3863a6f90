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
#' @param covariates Columns for which survival, the clinical tests and the
#'   tests of `condition` are adjusted.
#' @param condition A column of donors' conditions, to test against the groups'
#'   shares and each group's features.
#' @param nResamples The number of reruns of MONET that measure stability.
#' @param title The page's heading.
#' @param workbook An `.xlsx` file to write too, with the tables behind the
#'   page: see [writeWorkbook()].
#' @param overwrite Whether an existing file may be replaced.
#' @return `path`, invisibly.
#' @examples
#' cells <- runMONET(simulateCells(100))
#' page <- writeReport(cells, tempfile(fileext = ".html"), nResamples = 2)
#' if (interactive()) browseURL(page)
#' @export
writeReport <- function(
        x, path, groupby = NULL, time = NULL, event = NULL, eventValue = NULL,
        covariates = NULL, clinical = NULL, categorical = NULL,
        mutations = NULL, sampleKey = NULL, condition = NULL, geneSets = NULL,
        nResamples = NULL, title = NULL, seed = 0, nJobs = NULL,
        overwrite = FALSE, replicates = NULL, strata = NULL, maxTime = NULL,
        workbook = NULL, interaction = NULL) {
    path <- path.expand(path)
    .read("writeReport", environment(), reads = "all")
    invisible(path)
}

#' Write all tables to one Excel workbook
#'
#' A sheet for each table of each result that `x` holds, and a first sheet that
#' says what they are. Results that are out of date are left out. Text
#' stays text: `SEPT2` is no date, and `=1+1` no formula. Unlike the report, the
#' workbook names the samples.
#'
#' @inheritParams writeReport
#' @param x An object with results.
#' @param path The `.xlsx` file to write.
#' @param maxQ The largest q-value of a marker or gene set; `NULL` for all.
#' @return `path`, invisibly.
#' @examples
#' cells <- testMarkers(runMONET(simulateCells(100)))
#' writeWorkbook(cells, tempfile(fileext = ".xlsx"))
#' @export
writeWorkbook <- function(x, path, maxQ = 0.05, overwrite = FALSE) {
    path <- path.expand(path)
    .read("writeWorkbook", environment(), reads = "fitted")
    invisible(path)
}
