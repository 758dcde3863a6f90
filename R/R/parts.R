# An object taken apart, as monet_mudata/bridge/objects.py reads it.

.weightsKey <- "monet_weights"

# `wanted` names the experiments whose matrices are sent; NULL is all of them.
.toParts <- function(x, wanted, assays, policy, exact = FALSE) {
    found <- .experimentsOf(x)
    samples <- .sampleNames(x)
    owners <- .owners(x, found, samples)
    obs <- .sampleTable(x, exact)
    if (is(x, "MultiAssayExperiment")) {
        isMeasured <- samples %in% unlist(owners, use.names = FALSE)
        if (!all(isMeasured)) obs <- obs[isMeasured, , drop = FALSE]
    }
    matrices <- .ownedMatrices(x, rownames(obs))
    omics <- Map(function(name, experiment, own) {
        isMain <- !is(x, "MultiAssayExperiment") && name == names(found)[1]
        omic <- .omicFrame(experiment, own, isMain, exact)
        omic$patients <- .asArray(match(own, rownames(obs)))
        omic$replicates <- policy %||% "error"
        if (!is.null(wanted) && !name %in% wanted) return(omic)
        values <- .omicValues(name, experiment, assays, exact)
        if (isMain) values$reducedDims[names(matrices)] <- NULL
        omic[names(values)] <- values
        omic
    }, names(found), found, owners)
    matrices <- c(matrices, .byName(.jointMatrices(x), rownames(obs)))
    list(obs = obs, omics = omics, obsm = matrices, uns = .uns(x))
}

# The embeddings and coordinates of all experiments, as importH5MU() keeps them.
.jointMatrices <- function(x) {
    joint <- metadata(x)[["reducedDims"]]
    isNamed <- function(each) is.matrix(each) && !is.null(rownames(each))
    if (!rlang::is_dictionaryish(joint)) return(NULL)
    if (all(vapply(joint, isNamed, TRUE))) joint
}

.sampleTable <- function(x, exact = FALSE) {
    columns <- colData(x)
    table <- .asTable(columns[names(columns) != .hiddenName], exact = exact)
    `rownames<-`(table, .sampleNames(x))
}

# An experiment's names and annotations, without its matrices.
.omicFrame <- function(experiment, owners, isMain, exact) {
    isAnnotated <- is(experiment, "SummarizedExperiment")
    obs <- .newTable(list(), length(owners))
    var <- .newTable(list(), nrow(experiment))
    if (isAnnotated) var <- .asTable(rowData(experiment), exact = exact)
    if (isAnnotated && !isMain) {
        obs <- .asTable(colData(experiment), exact = exact)
    }
    columns <- colnames(experiment)
    if (!is.null(columns) && !identical(columns, owners)) obs$colname <- columns
    features <- rownames(experiment) %||% seq_len(nrow(experiment))
    list(
        obs = obs, var = var, features = .asArray(as.character(features)),
        assays = list(), layers = character(), reducedDims = list(),
        uns = list(), loadings = NULL, sampleGraph = NULL, featureGraph = NULL
    )
}

.omicValues <- function(name, experiment, named, exact) {
    found <- .assaysOf(name, experiment)
    # Other assays are offered only if that costs nothing, or if they are named.
    isSent <- exact | seq_along(found) == 1 | names(found) %in% named |
        vapply(found, .isNative, TRUE)
    found <- lapply(found[isSent], .asMatrix)
    isLayer <- !exact | seq_along(found) > 1 | names(found) %in% named
    embeddings <- list()
    if (is(experiment, "SingleCellExperiment")) {
        embeddings <- as.list(reducedDims(experiment, withDimnames = FALSE))
        embeddings$spatial <- .coordinates(experiment) %||%
            embeddings[["spatial"]]
    }
    list(
        assays = lapply(found, .lend),
        layers = .asArray(setdiff(names(found)[isLayer], "X")),
        reducedDims = lapply(embeddings, function(each) .lend(.dense(each))),
        loadings = .loadings(embeddings[["PCA"]], experiment),
        sampleGraph = .graph(experiment, found, colnames(experiment)),
        featureGraph = .graph(experiment, found, rownames(experiment))
    )
}

.assaysOf <- function(name, experiment) {
    if (inherits(experiment, "RaggedExperiment")) {
        stop("Experiment '", name, "' is a RaggedExperiment. Reduce it to a ",
            "matrix with qreduceAssay(), or leave it out with `experiments`.",
            call. = FALSE
        )
    }
    if (inherits(experiment, "ExpressionSet")) {
        return(list(exprs = SummarizedExperiment::assay(experiment)))
    }
    if (!is(experiment, "SummarizedExperiment")) return(list(X = experiment))
    found <- as.list(assays(experiment, withDimnames = FALSE))
    labels <- rlang::names2(found)
    labels[!nzchar(labels)] <- "X"
    setNames(found, make.unique(labels))
}

.isNative <- function(values) is.matrix(values) || is(values, "dgCMatrix")

.asMatrix <- function(values) {
    if (.isNative(values)) {
        values
    } else if (is(values, "sparseMatrix")) {
        as(as(as(values, "CsparseMatrix"), "generalMatrix"), "dMatrix")
    } else if (is(values, "DelayedArray") && DelayedArray::is_sparse(values)) {
        .realiseSparse(values)
    } else {
        .dense(values)
    }
}

# DelayedArray's own coercion turns NA into 0.
.realiseSparse <- function(values) {
    if (!anyNA(values)) return(.asMatrix(as(values, "sparseMatrix")))
    blocks <- DelayedArray::blockApply(values, as, "CsparseMatrix",
        grid = DelayedArray::colAutoGrid(values), as.sparse = FALSE
    )
    .asMatrix(do.call(cbind, blocks))
}

.dense <- function(values) {
    if (is.matrix(values)) return(values)
    if (is(values, "DataFrame")) values <- as.data.frame(values)
    if (is(values, "DelayedArray")) as.array(values) else as.matrix(values)
}

# scater keeps a PCA's rotation for the chosen features only.
.loadings <- function(pca, experiment) {
    rotation <- attr(pca, "rotation", exact = TRUE)
    if (!is.matrix(rotation)) return(NULL)
    if (nrow(rotation) == nrow(experiment) &&
        identical(rownames(rotation), rownames(experiment))) {
        return(rotation)
    }
    rows <- match(rownames(rotation), rownames(experiment))
    if (!length(rows) || anyNA(rows) || anyDuplicated(rows)) return(NULL)
    loadings <- matrix(0, nrow(experiment), ncol(rotation))
    loadings[rows, ] <- rotation
    loadings
}

# Precomputed weights among `nodes`: in the metadata, or the assay itself.
.graph <- function(experiment, found, nodes) {
    weights <- if (is(experiment, "Annotated")) {
        metadata(experiment)[[.weightsKey]]
    }
    if (is.null(nodes)) return(NULL)
    if (is.null(weights)) {
        isSquare <- length(found) && nrow(experiment) == ncol(experiment) &&
            identical(rownames(experiment), colnames(experiment))
        return(if (isSquare) .lend(found[[1]]))
    }
    if (all(nodes %in% rownames(weights) & nodes %in% colnames(weights))) {
        .lend(.asMatrix(weights[nodes, nodes, drop = FALSE]))
    }
}
