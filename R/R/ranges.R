# An experiment's rowRanges in an h5mu file: four columns of var, whose names a
# GRanges forbids to its other columns, and its sequences as a table in uns.

.rangeColumns <- c("seqnames", "start", "end", "strand")
.sequencesKey <- "rowRanges_seqinfo"

.rangesOf <- function(experiment) {
    if (is(experiment, "RangedSummarizedExperiment")) {
        SummarizedExperiment::rowRanges(experiment)
    }
}

.withRanges <- function(omic, experiment) {
    ranges <- .rangesOf(experiment)
    if (!is(ranges, "GRanges")) return(omic)
    places <- as.data.frame(GenomicRanges::granges(ranges, use.names = FALSE))
    omic$var[.rangeColumns] <- places[.rangeColumns]
    omic$uns[[.sequencesKey]] <- as.data.frame(GenomicRanges::seqinfo(ranges))
    omic
}

.restoreRanges <- function(experiment) {
    sequences <- metadata(experiment)[[.sequencesKey]]
    columns <- rowData(experiment)
    if (is.null(sequences) || !all(.rangeColumns %in% names(columns))) {
        return(experiment)
    }
    sequences$genome <- as.character(sequences$genome)
    ranges <- GenomicRanges::makeGRangesFromDataFrame(columns[.rangeColumns],
        seqinfo = as(sequences, "Seqinfo")
    )
    names(ranges) <- rownames(experiment)
    S4Vectors::mcols(ranges) <- columns[!names(columns) %in% .rangeColumns]
    SummarizedExperiment::rowRanges(experiment) <- ranges
    metadata(experiment)[[.sequencesKey]] <- NULL
    experiment
}
