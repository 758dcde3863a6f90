skip_if_not_installed("callr")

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
    there <- inNewProcess(place, path, new)
    expect_identical(there, place(path, new))
    expectSameGroups(there$monet, rep(1:2, 5))
})

test_that("a forked child computes what its parent does", {
    skip_on_os("windows")
    scores <- inNewProcess(function(x) {
        run <- function(seed) monetMuData::runMONET(x, seed = seed)$monet_score
        c(list(run(1)), parallel::mclapply(c(1, 1), run, mc.cores = 2))
    }, plantedMatrices())
    expect_identical(scores[2:3], scores[c(1, 1)])
})

test_that("progress shows, Ctrl-C interrupts, and the core goes on working", {
    skip_on_os("windows")
    child <- callr::r_bg(function(x) {
        outcome <- tryCatch(
            monetMuData::testStability(x, nResamples = 1e4),
            interrupt = function(interrupt) "interrupted"
        )
        list(outcome, nrow(monetMuData::getModules(x)))
    }, list(plantedFit()))
    withr::defer(child$kill())
    shown <- ""
    while (child$is_alive() && !grepl("/10000", shown, fixed = TRUE)) {
        child$poll_io(1000)
        shown <- paste0(shown, child$read_error())
    }
    child$interrupt()
    child$wait(120000)
    expect_identical(child$get_result(), list("interrupted", 2L))
})

test_that("a chosen Python without the core is named, with the remedy", {
    home <- withr::local_tempdir()
    .runPython(coreInfo()$python, c("-m", "venv", "--without-pip", home))
    python <- .pythonIn(home)
    error <- inNewProcess(
        function() tryCatch(monetMuData::coreInfo(), error = identity),
        env = c(RETICULATE_PYTHON = python, PYTHONPATH = "")
    )
    expect_s3_class(error, "monetMuDataSetUpError")
    expect_match(conditionMessage(error), "installCore\\(python = \".*python")
    expect_match(conditionMessage(error), basename(home), fixed = TRUE)
})

test_that("a chosen Python that cannot be started is the cause", {
    skip_on_os("windows")
    python <- fakePython("[ \"$1\" = -c ] && echo 3.8")
    error <- inNewProcess(
        function() tryCatch(monetMuData::coreInfo(), error = identity),
        env = c(RETICULATE_PYTHON = python)
    )
    expect_s3_class(error, "monetMuDataSetUpError")
    expect_match(conditionMessage(error), "is Python 3.8.*Choose another")
    expect_no_match(conditionMessage(error), "python = ")
})
