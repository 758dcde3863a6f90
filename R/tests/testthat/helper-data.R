# Two clear groups, "a" and "b", in two omics of the same genes.
plantedMatrices <- function(n = 60, seed = 1) {
    withr::local_seed(seed)
    samples <- sprintf("%s%02d", rep(c("a", "b"), length.out = n), seq_len(n))
    lapply(c(rna = 1, protein = 2), function(omic) {
        values <- matrix(stats::rnorm(30 * n), 30, n,
            dimnames = list(paste0("g", 1:30), samples)
        )
        isA <- startsWith(samples, "a")
        values[1:10, isA] <- values[1:10, isA] + 4
        values[11:20, !isA] <- values[11:20, !isA] + 4
        values
    })
}

# Column names that are not the patients', and a sampleMap in another order.
plantedCohort <- function(matrices = plantedMatrices()) {
    withr::local_seed(2)
    patients <- unique(unlist(lapply(matrices, colnames)))
    links <- NULL
    for (name in names(matrices)) {
        owners <- colnames(matrices[[name]])
        columns <- sprintf("%s_%03d", name, seq_along(owners))
        colnames(matrices[[name]]) <- columns
        links <- rbind(links, data.frame(
            assay = factor(name), primary = owners, colname = columns
        ))
    }
    truth <- substr(patients, 1, 1)
    clinical <- S4Vectors::DataFrame(
        truth = factor(truth, c("b", "a")),
        days = stats::rexp(length(truth), ifelse(truth == "a", 0.01, 0.002)),
        dead = stats::runif(length(truth)) < 0.8,
        row.names = patients
    )
    MultiAssayExperiment(
        matrices, clinical[sample(patients), ], links[sample(nrow(links)), ]
    )
}

# The same groups under any names. A few samples may be left lonely.
expectSameGroups <- function(found, truth) {
    counts <- table(found, truth) > 0
    testthat::expect_true(all(rowSums(counts) == 1, colSums(counts) == 1))
    testthat::expect_lte(mean(is.na(found)), 0.2)
}

expectAgreement <- function(found, expected) {
    testthat::expect_gte(mean((found == expected) %in% TRUE), 0.8)
}

# Runs `code` in Python, and returns what it assigns to `answer` through JSON.
inPython <- function(code, path = "") {
    coreInfo()
    scope <- reticulate::py_run_string(paste(c(
        "import json, logging, monet_mudata as mm",
        "logging.getLogger('monet_mudata').setLevel(logging.WARNING)",
        sprintf("path = %s", encodeString(path, quote = '"')), code,
        "text = json.dumps(answer)"
    ), collapse = "\n"), local = TRUE)
    jsonlite::fromJSON(scope$text)
}

# What the core makes of a value and sends back.
thereAndBack <- function(value) {
    coreInfo()
    session <- reticulate::import("monet_mudata.bridge.session")
    echo <- reticulate::py_eval(
        "lambda s, text: s._packed(s.wire.decode(*s._borrowed(text)))"
    )
    request <- .pack(value)
    .unpack(echo(session, request$text))
}

fakePython <- function(script) {
    path <- withr::local_tempfile(.local_envir = parent.frame())
    writeLines(c("#!/bin/sh", script), path)
    Sys.chmod(path, "755")
    path
}

plantedFit <- local({
    cached <- NULL
    function() {
        if (is.null(cached)) cached <<- runMONET(plantedCohort(), seed = 1)
        cached
    }
})

expectFigure <- function(draw, ...) {
    withr::local_pdf(NULL, width = 2, height = 2)
    grDevices::dev.control("enable")
    draw(...)
    # The axes, letters and data of a figure are dozens of shapes.
    testthat::expect_gt(length(grDevices::recordPlot()[[1]]), 40)
}
