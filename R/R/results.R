# Where results live in an object: a list in its metadata, columns in its
# colData, and matrices in that list or, where there are any, in reducedDims.

.taken <- "taken"

.isResult <- function(value) {
    is.list(value) && !is.null(value[["format_version"]])
}

.results <- function(x) Filter(.isResult, metadata(x))

# The metadata as the core needs it. Of the rest it must know only that the
# name is taken, so that it refuses to write over it.
.uns <- function(x) {
    entries <- metadata(x)
    keys <- rlang::names2(entries)
    entries <- entries[nzchar(keys) & !duplicated(keys)]
    Map(function(key, value) {
        if (.isResult(value)) {
            value[names(value) != "matrices"]
        } else if (endsWith(key, "_colors") && is.character(value)) {
            .asColours(value, colData(x)[[sub("_colors$", "", key)]])
        } else {
            .taken
        }
    }, rlang::names2(entries), entries)
}

# In the order of the groups' levels, and without R's own names for colours.
.asColours <- function(colours, groups) {
    wanted <- levels(as.factor(groups))
    if (length(wanted) && all(wanted %in% names(colours))) {
        colours <- colours[wanted]
    }
    isNamed <- colours %in% grDevices::colors()
    channels <- t(grDevices::col2rgb(colours[isNamed]))
    colours[isNamed] <- grDevices::rgb(channels, maxColorValue = 255)
    .asArray(unname(colours))
}

.fitted <- function(results) {
    unlist(lapply(results, function(result) {
        c(
            result$params[["mods"]], result$params[["omics"]],
            as.character(result$inputs[["omic"]])
        )
    }), use.names = FALSE)
}

.fittedAssays <- function(results) {
    unlist(lapply(results, function(result) {
        c(
            result$params[["layer"]], result$params[["layers"]],
            as.character(result$inputs[["layer"]])
        )
    }), use.names = FALSE)
}

# The policy on replicates that is given, or else that of a stored result:
# first the one that the call is about. NULL if replicates are an error.
.policy <- function(given, x, keys) {
    if (!is.null(given)) {
        given <- rlang::arg_match0(given, c("error", "first", "mean"),
            arg_nm = "replicates", error_call = NULL
        )
        return(if (given != "error") given)
    }
    results <- .results(x)
    preferred <- results[intersect(as.character(keys), names(results))]
    unname(unlist(lapply(c(preferred, results), `[[`, "replicates"))[1])
}

.ownedMatrices <- function(x, samples) {
    results <- unname(.results(x))
    if (is(x, "SingleCellExperiment")) {
        owned <- unlist(lapply(results, function(each) each$slots[["obsm"]]))
        found <- as.list(reducedDims(x, withDimnames = FALSE))
        return(lapply(found[intersect(owned, names(found))], .dense))
    }
    .byName(do.call(c, lapply(results, `[[`, "matrices")), samples)
}

# Metadata is not subset with its object, so rows are found again by name.
.byName <- function(matrices, samples) {
    matrices <- lapply(matrices, function(values) {
        rows <- match(samples, rownames(values))
        if (!all(is.na(rows))) values[rows, , drop = FALSE]
    })
    Filter(Negate(is.null), matrices)
}

.applyChanges <- function(x, changes, samples, policy) {
    everyone <- .sampleNames(x)
    rows <- if (identical(everyone, samples)) TRUE else match(everyone, samples)
    entries <- metadata(x)
    for (key in names(changes$uns)) {
        result <- changes$uns[[key]]
        x <- .forget(x, entries[[key]], result)
        result$replicates <- policy
        matrices <- changes$obsm[as.vector(result$slots[["obsm"]])]
        if (is(x, "SingleCellExperiment")) {
            for (name in names(matrices)) {
                reducedDim(x, name) <- matrices[[name]]
            }
        } else if (length(matrices)) {
            result$matrices <- lapply(matrices, `rownames<-`, samples)
        }
        entries[[key]] <- result
    }
    for (key in changes$removed) {
        x <- .forget(x, entries[[key]], NULL)
        entries[[key]] <- NULL
    }
    metadata(x) <- entries
    .setColumns(x, lapply(changes$obs, `[`, rows))
}

# Remove what the earlier result under a key wrote, and the new one does not.
.forget <- function(x, earlier, result) {
    if (!.isResult(earlier)) return(x)
    stale <- function(slot) setdiff(earlier$slots[[slot]], result$slots[[slot]])
    if (is(x, "SingleCellExperiment")) {
        for (name in stale("obsm")) reducedDim(x, name) <- NULL
    }
    .setColumns(x, lapply(setNames(nm = stale("obs")), function(name) NULL))
}

# Through `$<-`, because `colData<-` harmonises a MultiAssayExperiment anew.
.setColumns <- function(x, columns) {
    for (name in names(columns)) {
        x <- eval(call("$<-", quote(x), name, quote(columns[[name]])))
    }
    x
}
