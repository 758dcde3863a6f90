#' Bring every omic to the same genes
#'
#' Builds MONTI's gene x sample x omic tensor, normalised and scaled to 0..1.
#' [runMONTI()] does this by itself: call it to see the tensor, or to use it
#' elsewhere.
#'
#' @inheritParams runMONTI
#' @param reference An earlier result of this function, whose fitted steps are
#'   applied in place of fitting new ones.
#' @return A SummarizedExperiment of genes x samples with an assay for each
#'   omic, `NA` where that omic lacks the sample, the gene or the value.
#' @examples
#' data(miniACC)
#' geneTensor(miniACC, experiments = c("RNASeq2GeneNorm", "gistict"))
#' @export
geneTensor <- function(
        x, geneMaps = NULL, experiments = NULL, assay = NULL,
        genes = "measured", mean = "arithmetic", log = NULL, quantile = NULL,
        reference = NULL, replicates = NULL) {
    if (!is.null(reference)) .requireReference(reference)
    .fromOmic(.read("geneTensor", environment(), reads = "all"))
}

#' Match probes or peaks to the genes whose promoters they touch
#'
#' Both inputs must be of one genome build. Intervals include both ends, and
#' `chr1` and `1` are the same chromosome.
#'
#' @param features A named GRanges; a data frame with `chrom`, `start` (or
#'   `pos`) and optionally `end`, named by a column `feature` or by its row
#'   names; or names such as `"chr1:100-600"`.
#' @param genes A named GRanges, or a data frame with `chrom`, `strand`, and
#'   either `tss` or `start` and `end`, named by a column `gene` or by its row
#'   names. A gene may have a row for each transcript.
#' @param upstream,downstream How many bases the promoter reaches before and
#'   after the start site, along the gene's strand.
#' @param geneBody Also match features within the gene, as gene activity from
#'   ATAC does. `genes` needs `start` and `end`.
#' @return A data frame of `feature` and `gene`, ready for the `geneMaps` of
#'   [runMONTI()].
#' @examples
#' genes <- data.frame(gene = "A", chrom = "chr1", tss = 1000, strand = "+")
#' promoterMap(c("chr1:500-700", "chr1:5000-5200"), genes)
#' @export
promoterMap <- function(
        features, genes, upstream = 2000, downstream = 0, geneBody = FALSE) {
    .readWithoutData("promoterMap", environment())
}

#' Non-negative decomposition of a three-way array
#'
#' Writes the array as a sum of `rank` non-negative rank-one components, by
#' least squares over the observed entries.
#'
#' @inheritParams runMONET
#' @param tensor A three-way array of non-negative values. `NA` is a missing
#'   entry.
#' @param rank The number of components.
#' @param mask A logical array, `TRUE` where an entry is observed.
#' @param maxIter The most iterations of a run. Each solver has its own default.
#' @param tol Stop once an iteration lowers the error by less than this share.
#' @param nRestarts The number of random starts, of which the best is kept.
#' @param solver `"hals"` for hierarchical alternating least squares, or
#'   `"tensorly"` for the far slower updates that the MONTI paper uses.
#' @return A list of the `weights`, in falling order, and the three `factors`,
#'   whose columns have unit length.
#' @examples
#' nonnegativeCP(outer(outer(1:4, 1:3), 1:2), rank = 1)
#' @export
nonnegativeCP <- function(
        tensor, rank, mask = NULL, maxIter = NULL, tol = 2e-4,
        nRestarts = 1, solver = "hals", seed = 0, nJobs = NULL) {
    fit <- .readWithoutData("nonnegativeCP", environment())
    for (axis in seq_along(fit$factors)) {
        rownames(fit$factors[[axis]]) <- dimnames(tensor)[[axis]]
    }
    list(weights = as.vector(fit$weights), factors = fit$factors)
}
