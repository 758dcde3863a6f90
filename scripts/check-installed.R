# Every check that needs the R package loaded. `check-r all` runs this in the
# folder that holds the tarball, and the library "lib" made from it.
#
# R CMD check loads the package anew for each of some twenty steps, and spends
# most of its time so. Here the functions that it calls share one session.

package <- "monetMuData"
checkout <- commandArgs(TRUE)
tarball <- Sys.glob("monetMuData_*.tar.gz")
utils::untar(tarball)
unpacked <- normalizePath(package)

# Each check returns the lines that describe its faults.
checks <- list()

checks$loading <- function() {
    options(warn = 2)
    on.exit(options(warn = 0))
    suppressPackageStartupMessages({
        loadNamespace(package)
        unloadNamespace(package)
        library(package, character.only = TRUE)
    })
    NULL
}

printed <- function(...) utils::capture.output(for (x in list(...)) print(x))

checks$code <- function() {
    printed(
        tools:::.check_code_usage_in_package(package),
        tools:::.check_packages_used(package),
        tools::checkS3methods(package),
        tools::checkReplaceFuns(package),
        tools::checkFF(package)
    )
}

checks$help <- function() {
    printed(
        tools::undoc(package),
        tools::codoc(package),
        tools::checkDocFiles(package),
        tools:::.check_Rd_xrefs(package),
        tools:::.check_packages_used_in_examples(package),
        tools:::.check_packages_used_in_vignettes(package)
    )
}

checks$examples <- function() {
    for (name in c("datasets", "utils", "grDevices", "graphics", "stats")) {
        library(name, character.only = TRUE)
    }
    withr::local_pdf(NULL)
    withr::local_output_sink(nullfile())
    unlist(lapply(Sys.glob(file.path(unpacked, "man/*.Rd")), runExample))
}

runExample <- function(page) {
    code <- tempfile()
    tools::Rd2ex(page, code)
    if (!file.exists(code)) return()
    set.seed(1)
    # No example may rely on the data that another has loaded.
    before <- ls(globalenv())
    on.exit(rm(list = setdiff(ls(globalenv()), before), pos = globalenv()))
    tryCatch(
        {
            suppressWarnings(suppressMessages(
                source(code, new.env(), print.eval = TRUE)
            ))
            NULL
        },
        error = function(e) paste0(basename(page), ": ", conditionMessage(e))
    )
}

# Before the vignette, which attaches more packages.
checks$tests <- function() {
    withr::with_dir(file.path(unpacked, "tests"), source("testthat.R"))
    NULL
}

checks$vignette <- function() {
    source <- Sys.glob(file.path(unpacked, "vignettes/*.Rmd"))
    rmarkdown::render(source, envir = new.env(), quiet = TRUE)
    NULL
}

checks$lintr <- function() printed(lintr::lint_package(checkout))

# BiocCheck accepts a NEWS.md in which R finds no entry for this version.
checks$news <- function() {
    version <- format(utils::packageVersion(package))
    if (!version %in% utils::news(package = package)$Version) {
        paste("NEWS.md has no entry for", version)
    }
}

# BiocCheck's own test of the terms goes on to ask the network for more.
checks$biocViews <- function() {
    utils::data("biocViewsVocab", package = "biocViews", envir = environment())
    terms <- strsplit(utils::packageDescription(package)$biocViews, ",\\s*")
    unknown <- setdiff(terms[[1]], graph::nodes(biocViewsVocab))
    sprintf("%s is not a term of biocViews", unknown)
}

checks$BiocCheck <- function() {
    options(BIOCONDUCTOR_ONLINE_VERSION_DIAGNOSIS = FALSE)
    # It has no switch for fetching the names of all packages, nor for
    # installing this one again.
    installed <- function(...) .packages(all.available = TRUE)
    utils::assignInNamespace("available", installed, "BiocManager")
    here <- dirname(unpacked)
    utils::assignInNamespace("installAndLoad", function(...) here, "BiocCheck")
    # These need the network, a maintainer's accounts or a submission's version.
    skipped <- c("deprecated", "CRAN", "bioc-views", "bioc-help", "version-num")
    switches <- as.list(rep(TRUE, length(skipped)))
    names(switches) <- paste0("no-check-", skipped)
    found <- do.call(BiocCheck::BiocCheck, c(tarball, switches))
    unlist(c(found$error, found$warning))
}

cpuSeconds <- function() sum(summary(proc.time())[1:2])

failed <- Filter(function(name) {
    start <- cpuSeconds()
    faults <- tryCatch(checks[[name]](), error = conditionMessage)
    verdict <- if (length(faults)) "FAILED" else "OK"
    took <- cpuSeconds() - start
    writeLines(c(sprintf("* %s ... %s (%.0f s)", name, verdict, took), faults))
    length(faults) > 0
}, names(checks))
if (length(failed)) stop("Failed: ", toString(failed), call. = FALSE)
