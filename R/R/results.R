# Where results live in an object: a list in its metadata, columns in its
# colData, and matrices in that list or, where there are any, in reducedDims.
# Metadata is not subset with its object, so each sample's group and follow-up
# are matrices in colData.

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

# What the results' fits read. Format 1 has it among their options.
.inputs <- function(results, column, options) {
    unlist(lapply(results, function(result) {
        c(as.character(result$inputs[[column]]), result$params[options])
    }), use.names = FALSE)
}

.fitted <- function(results) .inputs(results, "omic", c("mods", "omics"))

.fittedAssays <- function(results) {
    .inputs(results, "layer", c("layer", "layers"))
}

.isInColData <- function(slots) grepl("^mm_.*_(labels|follow_up)$", slots)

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
    owned <- unlist(lapply(results, function(each) each$slots[["obsm"]]))
    columns <- as.list(colData(x))
    columns <- columns[intersect(owned[.isInColData(owned)], names(columns))]
    columns <- lapply(columns, function(values) {
        unname(as.matrix(values))[match(samples, .sampleNames(x)), ,
            drop = FALSE
        ]
    })
    if (is(x, "SingleCellExperiment")) {
        found <- as.list(reducedDims(x, withDimnames = FALSE))
        others <- lapply(found[intersect(owned, names(found))], .dense)
    } else {
        others <- do.call(c, lapply(results, `[[`, "matrices"))
        others <- .byName(others, samples)
    }
    c(columns, others)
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
        owned <- intersect(result$slots[["obsm"]], names(changes$obsm))
        matrices <- changes$obsm[owned[!.isInColData(owned)]]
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
    x <- .setColumns(x, lapply(changes$obs, `[`, rows))
    matrices <- changes$obsm[.isInColData(names(changes$obsm))]
    .setColumns(x, lapply(matrices, function(each) each[rows, , drop = FALSE]))
}

# Remove what the earlier result under a key wrote, and the new one does not.
.forget <- function(x, earlier, result) {
    if (!.isResult(earlier)) return(x)
    stale <- function(slot) setdiff(earlier$slots[[slot]], result$slots[[slot]])
    matrices <- as.character(stale("obsm"))
    if (is(x, "SingleCellExperiment")) {
        for (name in matrices) reducedDim(x, name) <- NULL
    }
    columns <- c(stale("obs"), matrices[.isInColData(matrices)])
    .setColumns(x, lapply(setNames(nm = columns), function(name) NULL))
}

# Through `$<-`, because `colData<-` harmonises a MultiAssayExperiment anew.
.setColumns <- function(x, columns) {
    for (name in names(columns)) {
        x <- eval(call("$<-", quote(x), name, quote(columns[[name]])))
    }
    x
}
