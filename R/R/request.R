# One request to the core, with what it says replayed as R conditions.

.ask <- function(task, ..., weighting = NULL) {
    request <- .pack(list(
        task = task, values = list(...),
        verbose = isTRUE(getOption("monetMuData.verbose", TRUE))
    ))
    reply <- .core()$serve(request$text, .asCallback(weighting))
    reply <- .unpack(reply)
    if (isTRUE(reply$interrupted)) rlang::interrupt()
    for (line in reply$said) {
        if (line$kind == "message") {
            message(line$text)
        } else {
            warning(line$text, call. = FALSE)
        }
    }
    if (!is.null(reply$error)) {
        stop(errorCondition(reply$error$message,
            pythonType = reply$error$type,
            pythonTraceback = reply$error$traceback,
            class = "monetMuDataError"
        ))
    }
    reply$value
}

# No condition may leave the callback, since it would jump over Python's frames.
.asCallback <- function(weighting) {
    if (is.null(weighting)) return(NULL)
    answer <- NULL
    function(request) {
        answer <<- .pack(tryCatch(
            list(weights = .dense(weighting(.unpack(request)))),
            error = function(error) list(error = conditionMessage(error)),
            interrupt = function(interrupt) list(interrupted = TRUE)
        ))
        answer$text
    }
}
