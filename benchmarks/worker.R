# Time calls, each in a fresh fork of this session: a warm-up, then each input, from the smallest.
#   Rscript worker.R JOBS.json
# Loading Bioconductor takes longer than most calls do, so it is done once.

suppressPackageStartupMessages(library(monetMuData))
jobs <- jsonlite::read_json(commandArgs(trailingOnly = TRUE))
set.seed(0)
invisible(runMONET(importH5MU(jobs[[1]]$files[[1]])))
resource <- reticulate::import("resource", convert = FALSE)

measure <- function(file, call) {
    setwd(dirname(file))
    x <- importH5MU(file)
    seconds <- system.time(eval(parse(text = call)))[["elapsed"]]
    # Python runs inside this process, so its count includes R's memory.
    maxrss <- reticulate::py_str(resource$getrusage(resource$RUSAGE_SELF)$ru_maxrss)
    list(seconds = seconds, maxrss = as.numeric(maxrss))
}

for (job in jobs) {
    fork <- parallel::mcparallel(lapply(c(job$files[1], job$files), measure, job$call)[-1])
    costs <- parallel::mccollect(fork)[[1]]
    row <- if (is.list(costs)) list(costs = costs) else list(error = toString(c(costs, "no result")[1]))
    cat(jsonlite::toJSON(row, auto_unbox = TRUE), "\n",
        file = Sys.getenv("BENCHMARK_RESULTS"), append = TRUE
    )
}
