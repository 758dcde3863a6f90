# The results' matrices with a row for each sample. Metadata is not subset with
# its object, and would pass on the rows of samples that were removed. So they
# are in a SingleCellExperiment's internal colData, and in other objects the
# mcols() of one column of colData, which a table made of it does not spell out.

.hiddenName <- "mm_matrices"

#' The results' matrices with a row for each sample
#'
#' Embeddings, scores and probabilities. They follow their samples when the
#' object is subset. A SingleCellExperiment has the embeddings among its
#' `reducedDims` too. Other objects carry all of them on the column
#' `mm_matrices` of `colData`, which must be kept as it is.
#'
#' @param x An object with results.
#' @return A list of matrices with the rows of `colData(x)`, such as `X_monet`,
#'   `monet_scores`, `X_monti` and `monti_probabilities`.
#' @examples
#' cells <- runMONET(simulateCells(200))
#' plot(sampleMatrices(cells)$X_monet, col = cells$monet)
#' @export
sampleMatrices <- function(x) {
    x <- .asContainer(x)
    samples <- .sampleNames(x)
    matrices <- .ownedMatrices(x, samples)
    lapply(matrices[!startsWith(rlang::names2(matrices), "mm_")],
        `rownames<-`, samples
    )
}

.ownedNames <- function(results) {
    owned <- lapply(results, function(each) each$slots[["obsm"]])
    as.character(unlist(owned))
}

.ownedMatrices <- function(x, samples) {
    results <- unname(.results(x))
    found <- .hidden(x)
    if (is(x, "SingleCellExperiment")) {
        found <- c(found, as.list(reducedDims(x, withDimnames = FALSE)))
    }
    found <- found[intersect(.ownedNames(results), names(found))]
    rows <- match(samples, .sampleNames(x))
    # Release 0.1.0 kept them in the result.
    stored <- do.call(c, lapply(results, `[[`, "matrices"))
    c(lapply(found, .takeRows, rows), .byName(stored, samples))
}

.takeRows <- function(values, rows) {
    values <- .dense(values)
    isWhole <- identical(rows, seq_len(nrow(values)))
    if (isWhole) values else values[rows, , drop = FALSE]
}

# Of matrices in metadata, whose rows are found again by name.
.byName <- function(matrices, samples) {
    matrices <- lapply(matrices, function(values) {
        rows <- match(samples, rownames(values))
        if (!all(is.na(rows))) values[rows, , drop = FALSE]
    })
    Filter(Negate(is.null), matrices)
}

# NULL removes a matrix.
.setMatrices <- function(x, matrices) {
    if (!length(matrices)) return(x)
    hidden <- .hidden(x)
    for (name in names(matrices)) {
        isShown <- is(x, "SingleCellExperiment") && startsWith(name, "X_")
        hidden[[name]] <- if (!isShown) matrices[[name]]
        if (is(x, "SingleCellExperiment")) {
            reducedDim(x, name) <- if (isShown) matrices[[name]]
        }
    }
    .setHidden(x, hidden)
}

.hidden <- function(x) {
    internal <- if (is(x, "SingleCellExperiment")) {
        SingleCellExperiment::int_colData(x)[[.hiddenName]]
    }
    if (!is.null(internal)) return(as.list(internal))
    carrier <- colData(x)[[.hiddenName]]
    if (is(carrier, "Rle")) return(as.list(S4Vectors::mcols(carrier)))
    if (!is.null(carrier)) {
        warning("The column '", .hiddenName, "' has lost the results' ",
            "matrices, as colData went through a data.frame. Copy it from ",
            "the earlier object, or run the analyses again.",
            call. = FALSE
        )
    }
    list()
}

.setHidden <- function(x, matrices) {
    size <- nrow(colData(x))
    table <- new("DFrame", listData = matrices, nrows = size)
    if (is(x, "SingleCellExperiment")) {
        SingleCellExperiment::int_colData(x)[[.hiddenName]] <- table
        return(x)
    }
    carrier <- S4Vectors::Rle(NA, size)
    S4Vectors::mcols(carrier) <- table
    .setColumns(x, setNames(list(carrier), .hiddenName))
}
