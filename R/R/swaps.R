#' Profiles that seem to be another sample's
#'
#' Each experiment is predicted from the others, free of the run's batches, and
#' its profiles are dealt to the samples that they fit best. This is for cohorts
#' of up to 3,000. Where experiments say little about each other, swaps go
#' unseen.
#'
#' @inheritParams runMONET
#' @param x An object with a result of [runMONET()] on several experiments.
#' @param key The name of that result.
#' @return A data frame with a row for each such profile:
#'   its `sample` and `omic`, the `partner` whose other experiments it fits, if
#'   any, and the `log_ratio` of its likelihoods there and where it is. A sample
#'   with only two experiments has a row for each, with `is_ambiguous`: either
#'   may be the swapped one.
#' @examples
#' data(miniACC)
#' getSwaps(runMONET(miniACC))
#' @export
getSwaps <- function(x, key = "monet", replicates = NULL) {
    .read("getSwaps", environment(), reads = "fitted")
}
