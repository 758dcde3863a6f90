# Where results live in an object: a list in its metadata, columns in its
# colData, and matrices as matrices.R keeps them.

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

# `rows` are the places of the object's samples in the changes.
.applyChanges <- function(x, changes, rows, policy) {
    entries <- metadata(x)
    for (key in names(changes$uns)) {
        result <- changes$uns[[key]]
        x <- .forget(x, entries[[key]], result)
        result$replicates <- policy
        entries[[key]] <- result
    }
    for (key in changes$removed) {
        x <- .forget(x, entries[[key]], NULL)
        entries[[key]] <- NULL
    }
    metadata(x) <- entries
    x <- .setColumns(x, lapply(changes$obs, `[`, rows))
    .setMatrices(x, lapply(changes$obsm, .takeRows, rows))
}

# Remove what the earlier result under a key wrote, and the new one does not.
.forget <- function(x, earlier, result) {
    if (!.isResult(earlier)) return(x)
    stale <- function(slot) {
        names <- setdiff(earlier$slots[[slot]], result$slots[[slot]])
        setNames(vector("list", length(names)), names)
    }
    .setMatrices(.setColumns(x, stale("obs")), stale("obsm"))
}

# Through `$<-`, because `colData<-` harmonises a MultiAssayExperiment anew.
.setColumns <- function(x, columns) {
    for (name in names(columns)) {
        x <- eval(call("$<-", quote(x), name, quote(columns[[name]])))
    }
    x
}
