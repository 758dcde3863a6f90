# What every exported function does with its own frame. Only the arguments that
# the user gave are sent, so the core alone applies defaults and checks values.

.supplied <- function(frame) {
    declared <- setdiff(ls(frame), "x")
    isMissing <- function(name) eval(call("missing", as.name(name)), frame)
    given <- mget(Filter(Negate(isMissing), declared), frame)
    hasDots <- exists("...", frame, inherits = FALSE)
    further <- if (hasDots) eval(quote(list(...)), frame)
    if (!all(nzchar(rlang::names2(further)))) {
        stop("Further options must be given by name.", call. = FALSE)
    }
    given <- c(given, further)
    if ("seed" %in% names(given)) given$seed <- .asSeed(given[["seed"]])
    given
}

.asSeed <- function(seed) seed %||% sample.int(.Machine$integer.max, 1L)

# Options without R's classes, and without those that stay in R.
.asArguments <- function(given) {
    reference <- if (isS4(given[["reference"]])) given$reference
    given <- given[names(given) != "replicates"]
    if (!is.null(reference)) given$reference <- NULL
    if (is.function(given[["weighting"]])) given$weighting <- NULL
    arguments <- lapply(given, .asOption)
    if (!is.null(reference)) arguments$reference <- .referenceParts(reference)
    arguments
}

# A reference's results, with the matrices that they were fitted on.
.referenceParts <- function(x) {
    if (!is(x, "MultiAssayExperiment") && !is(x, "SummarizedExperiment")) {
        return(list(uns = .uns(x)))
    }
    results <- .results(x)
    wanted <- c(character(), .fitted(results))
    .toParts(x, wanted, .fittedAssays(results), .policy(NULL, x, NULL))
}

.asOption <- function(value) {
    if (is(value, "GRanges")) {
        rows <- names(value)
        value <- as.data.frame(unname(value))
        if (!is.null(rows) && !"name" %in% names(value)) value$name <- rows
    }
    if (is.data.frame(value) || is(value, "DataFrame")) {
        .asTable(value, withRows = TRUE)
    } else if (is.factor(value)) {
        setNames(as.character(value), names(value))
    } else if (is.list(value) || is(value, "List")) {
        lapply(as.list(value), .asOption)
    } else {
        value
    }
}

# `reads` says whose matrices the function needs: those of "all" experiments
# (or the chosen ones), of those "fitted" in a stored result, or of "none".
.prepare <- function(frame, reads) {
    x <- .asContainer(frame$x)
    given <- .supplied(frame)
    reference <- given[["reference"]]
    results <- .results(if (isS4(reference)) reference else x)
    wanted <- switch(reads,
        all = given[["experiments"]],
        fitted = c(
            character(), .fitted(results), given[["experiments"]],
            given[["mutations"]]
        ),
        none = c(character(), given[["mutations"]])
    )
    # A lone experiment takes the place of the reference's, whatever its name.
    # A reference in a file is read by the core alone.
    isLone <- isS4(reference) && length(.experimentsOf(x)) == 1
    if (isLone || is.character(reference)) wanted <- NULL
    if (!is.null(reference) && is.null(given[["dimred"]])) {
        .requireFeatureNames(x, wanted)
    }
    keys <- c(frame[["key"]], frame[["groupby"]])
    policy <- .policy(given[["replicates"]], x, keys)
    assays <- c(unlist(given[["assay"]]), .fittedAssays(results))
    list(
        x = x, given = given, policy = policy,
        parts = .toParts(x, wanted, assays, policy)
    )
}

.compute <- function(name, frame, reads = "all") {
    call <- .prepare(frame, reads)
    weighting <- call$given[["weighting"]]
    changes <- .ask("compute",
        name = name, parts = call$parts, arguments = .asArguments(call$given),
        weighting = if (is.function(weighting)) weighting
    )
    own <- match(.sampleNames(call$x), rownames(call$parts$obs))
    .applyChanges(call$x, changes, changes$rows[own], call$policy)
}

.read <- function(name, frame, reads = "none") {
    call <- .prepare(frame, reads)
    .ask("read",
        name = name, parts = call$parts, arguments = .asArguments(call$given)
    )
}

.readWithoutData <- function(name, frame) {
    .ask("read",
        name = name, parts = NULL, arguments = .asArguments(.supplied(frame))
    )
}
