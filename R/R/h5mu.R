#' Exchange objects and results with muon
#'
#' An h5mu file written here opens in Python's mudata and muon with all its
#' results, and one written there opens here. A result from either side
#' classifies new samples on the other.
#'
#' Each experiment is a modality whose samples are named after their patients;
#' its own column names travel in the column `colname`. The first assay is `X`
#' and the others are layers. The reducedDims `PCA`, `LSI`, `UMAP` and `TSNE`
#' are `X_pca`, `X_lsi`, `X_umap` and `X_tsne`. Embeddings of all modalities
#' together are in `metadata(x)$reducedDims`. A GRanges of `rowRanges` travels
#' as the columns `seqnames`, `start`, `end` and `strand` of `var`. Text with
#' missing values returns as a factor. Whatever the other side has no place for
#' is named in a warning.
#'
#' @inheritParams runMONET
#' @param path The h5mu file.
#' @param overwrite Whether an existing file may be replaced. A failure leaves
#'   it intact.
#' @return `exportH5MU()` gives `path`, invisibly. `importH5MU()` gives a
#'   MultiAssayExperiment, in which sparse matrices are sparse and experiments
#'   with embeddings are SingleCellExperiments.
#' @examples
#' path <- tempfile(fileext = ".h5mu")
#' exportH5MU(runMONET(simulateCells(200)), path)
#' getModules(importH5MU(path))
#' @export
exportH5MU <- function(x, path, overwrite = FALSE, replicates = NULL) {
    x <- .asContainer(x)
    results <- .results(x)
    policy <- .policy(replicates, x, "monet")
    parts <- .toParts(x, NULL, .fittedAssays(results), policy, exact = TRUE)
    parts <- .withMetadata(parts, x)
    .ask("export_h5mu",
        parts = parts, path = path.expand(path), overwrite = overwrite
    )
    invisible(path)
}

#' @rdname exportH5MU
#' @export
importH5MU <- function(path) {
    .fromParts(.ask("import_h5mu", path = path.expand(path)))
}

# Add the metadata that is not a result, as far as h5mu can store it.
.withMetadata <- function(parts, x) {
    entries <- metadata(x)
    if (length(.jointMatrices(x))) entries$reducedDims <- NULL
    ours <- parts$uns[!vapply(parts$uns, identical, TRUE, .taken)]
    others <- .storable(entries[!rlang::names2(entries) %in% names(ours)])
    parts$uns <- c(ours, others$kept)
    leftOut <- others$leftOut
    found <- .experimentsOf(x)
    for (name in names(found)) {
        hasOwn <- is(found[[name]], "Annotated") && !identical(found[[name]], x)
        own <- .storable(if (hasOwn) metadata(found[[name]]))
        own$kept$X_name <- c(names(parts$omics[[name]]$assays), "X")[1]
        parts$omics[[name]]$uns <- own$kept
        parts$omics[[name]] <- .withRanges(parts$omics[[name]], found[[name]])
        leftOut <- c(leftOut, sprintf("%s$%s", name, own$leftOut))
    }
    leftOut <- c(
        sprintf("metadata %s", leftOut),
        unlist(Map(.unplaced, names(found), found, list(x))),
        sprintf("unmeasured %s", setdiff(.sampleNames(x), rownames(parts$obs)))
    )
    if (length(leftOut)) .warnLeftOut(leftOut)
    parts
}

# The parts of an experiment of `x` that are not exported.
.unplaced <- function(name, experiment, x) {
    ranges <- .rangesOf(experiment)
    has <- c(rowRanges = is(ranges, "GRangesList") && any(lengths(ranges) > 0))
    if (is(experiment, "SingleCellExperiment")) {
        has <- c(has, lengths(list(
            colPairs = SingleCellExperiment::colPairNames(experiment),
            rowPairs = SingleCellExperiment::rowPairNames(experiment),
            altExps = if (!identical(experiment, x)) {
                SingleCellExperiment::altExpNames(experiment)
            }
        )) > 0)
    }
    sprintf("%s of %s", names(which(has)), name)
}

.storable <- function(entries) {
    entries <- lapply(entries[rlang::names2(entries) != .weightsKey], .asStored)
    keys <- rlang::names2(entries)
    isKept <- .areKeys(keys) & !vapply(entries, is.null, TRUE)
    list(kept = entries[isKept], leftOut = keys[!isKept])
}

.areKeys <- function(keys) {
    nzchar(keys) & !duplicated(keys) & !grepl("/", keys, fixed = TRUE)
}

# A value in a form that h5mu stores, or NULL if there is none.
.asStored <- function(value) {
    if (is.data.frame(value) || is(value, "DataFrame")) {
        return(.asTable(value, withRows = TRUE, exact = TRUE))
    }
    if (is.list(value) || rlang::is_named(value)) return(.asStoredList(value))
    if (!is.array(value)) value <- .asColumn(value, exact = TRUE)
    if (is.double(value) || !anyNA(value)) value
}

.asStoredList <- function(value) {
    items <- if (is.vector(value)) .storable(as.list(value))
    if (!length(items$leftOut)) items$kept
}

.warnLeftOut <- function(names) {
    warning("Left out, as h5mu has no place for them: ",
        .quoted(names, 12), ".",
        call. = FALSE
    )
}

.fromParts <- function(parts) {
    found <- lapply(parts$omics, .fromOmic)
    samples <- rownames(parts$obs)
    sizes <- vapply(found, ncol, 0L)
    links <- DataFrame(
        assay = factor(rep(names(found), sizes), names(found)),
        primary = unlist(lapply(parts$omics, `[[`, "samples"), FALSE, FALSE),
        colname = unlist(lapply(found, colnames), use.names = FALSE)
    )
    entries <- parts$uns
    matrices <- lapply(parts$obsm, .dense)
    isOwned <- names(matrices) %in% .ownedNames(Filter(.isResult, entries))
    if (!all(isOwned)) {
        entries$reducedDims <- lapply(matrices[!isOwned], `rownames<-`, samples)
    }
    x <- MultiAssayExperiment(found, .asDataFrame(parts$obs), links, entries)
    rows <- match(.sampleNames(x), samples)
    .setMatrices(x, lapply(matrices[isOwned], .takeRows, rows))
}

.asDataFrame <- function(table, rows = rownames(table)) {
    DataFrame(table, row.names = rows, check.names = FALSE)
}

.fromOmic <- function(omic) {
    columns <- as.character(omic$obs[["colname"]])
    if (!length(columns) || anyNA(columns) || anyDuplicated(columns)) {
        columns <- as.vector(omic$samples)
    } else {
        omic$obs$colname <- NULL
    }
    features <- as.vector(omic$features)
    if (!is.null(omic$sampleGraph)) {
        omic$uns[[.weightsKey]] <- .withNames(omic$sampleGraph, columns)
    } else if (!is.null(omic$featureGraph)) {
        omic$uns[[.weightsKey]] <- .withNames(omic$featureGraph, features)
    }
    experiment <- .restoreRanges(SummarizedExperiment::SummarizedExperiment(
        omic$assays,
        rowData = .asDataFrame(omic$var, features),
        colData = .asDataFrame(omic$obs, columns), metadata = omic$uns
    ))
    if (!length(omic$reducedDims)) return(experiment)
    embeddings <- lapply(omic$reducedDims, function(each) unname(.dense(each)))
    if (!is.null(omic$loadings)) {
        rownames(omic$loadings) <- features
        attr(embeddings$PCA, "rotation") <- omic$loadings
    }
    experiment <- as(experiment, "SingleCellExperiment")
    SingleCellExperiment::reducedDims(experiment) <- embeddings
    experiment
}

.withNames <- function(graph, nodes) `dimnames<-`(graph, list(nodes, nodes))
