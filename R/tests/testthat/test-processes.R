skip_if_not_installed("callr")
skip_on_os("windows")

# Loading Bioconductor takes seconds, so these tests share one new process.
child <- callr::r_session$new(
    callr::r_session_options(stderr = "|"), wait_timeout = 120000
)
withr::defer(child$close())

# The child has not started Python yet, so each fork of it can choose its own.
errorWith <- function(...) {
    child$run(function(variables) {
        loadNamespace("monetMuData")
        parallel::mccollect(parallel::mcparallel({
            do.call(Sys.setenv, variables)
            tryCatch(monetMuData::coreInfo(), error = identity)
        }))[[1]]
    }, list(list(...)))
}

test_that("a chosen Python without the core is named, with the remedy", {
    home <- withr::local_tempdir()
    .runPython(coreInfo()$python, c("-m", "venv", "--without-pip", home))
    error <- errorWith(RETICULATE_PYTHON = .pythonIn(home), PYTHONPATH = "")
    expect_s3_class(error, "monetMuDataSetUpError")
    expect_match(conditionMessage(error), "installCore\\(python = \".*python")
    expect_match(conditionMessage(error), basename(home), fixed = TRUE)
})

test_that("a chosen Python that cannot be started is the cause", {
    python <- fakePython("[ \"$1\" = -c ] && echo 3.8")
    error <- errorWith(RETICULATE_PYTHON = python)
    expect_s3_class(error, "monetMuDataSetUpError")
    expect_match(conditionMessage(error), "is Python 3.8.*Choose another")
    expect_no_match(conditionMessage(error), "python = ")
})

test_that("a saved result classifies in a new R process", {
    x <- runMONTI(plantedFit(), "truth", rank = 4)
    path <- withr::local_tempfile(fileext = ".rds")
    saveRDS(x, path)
    place <- function(path, new) {
        reference <- readRDS(path)
        new <- monetMuData::classifySamples(new, reference)
        new <- monetMuData::classifySamples(new, reference, key = "monti")
        as.data.frame(SummarizedExperiment::colData(new))
    }
    new <- plantedMatrices(10, seed = 3)
    there <- child$run(place, list(path, new))
    expect_identical(there, place(path, new))
    expectSameGroups(there$monet, rep(1:2, 5))
})

test_that("a forked child computes what its parent does", {
    scores <- child$run(function(x) {
        run <- function(seed) monetMuData::runMONET(x, seed = seed)$monet_score
        c(list(run(1)), parallel::mclapply(c(1, 1), run, mc.cores = 2))
    }, list(plantedMatrices()))
    expect_identical(scores[2:3], scores[c(1, 1)])
})

test_that("progress shows, Ctrl-C interrupts, and the core goes on working", {
    child$call(function(x) {
        outcome <- tryCatch(
            monetMuData::testStability(x, nResamples = 1e4),
            interrupt = function(interrupt) "interrupted"
        )
        list(outcome, nrow(monetMuData::getModules(x)))
    }, list(plantedFit()))
    shown <- ""
    deadline <- Sys.time() + 120
    while (!grepl("/10000", shown, fixed = TRUE) && Sys.time() < deadline) {
        Sys.sleep(0.1)
        shown <- paste0(shown, child$read_error())
    }
    expect_match(shown, "/10000", fixed = TRUE)
    child$interrupt()
    child$poll_process(120000)
    expect_identical(child$read()$result, list("interrupted", 2L))
})
