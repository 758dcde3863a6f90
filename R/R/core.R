# Finding, installing and starting the Python core.

.protocol <- 2L # as in monet_mudata/bridge/__init__.py
.state <- new.env()

.onLoad <- function(libname, pkgname) {
    # Both are only suggestions to reticulate: the user's own choice wins.
    if (file.exists(.completionMark())) {
        if (!reticulate::py_available()) {
            reticulate::use_python(.pythonIn(.coreHome()), required = FALSE)
        }
    } else if (.canProvision() && !reticulate::py_available()) {
        getExportedValue("reticulate", "py_require")(
            .requirement(), python_version = ">=3.11"
        )
    }
}

.canProvision <- function() {
    "py_require" %in% getNamespaceExports("reticulate")
}

.coreHome <- function() {
    file.path(tools::R_user_dir("monetMuData", "cache"), "python")
}

.completionMark <- function() file.path(.coreHome(), "complete")

.pythonIn <- function(home) {
    isWindows <- .Platform$OS.type == "windows"
    file.path(home, if (isWindows) "Scripts/python.exe" else "bin/python")
}

# The core comes with this package, and is never asked of an index by name.
.bundledCore <- function() system.file("python", package = "monetMuData")

.requirement <- function(folder = .bundledCore()) {
    path <- sub("^/?", "/", normalizePath(folder, winslash = "/"))
    escaped <- utils::URLencode(path, reserved = TRUE, repeated = TRUE)
    escaped <- gsub("%3A", ":", gsub("%2F", "/", escaped))
    paste0("monet-mudata @ file://", escaped)
}

#' Install the Python core
#'
#' The computation is done by the Python package monet_mudata, whose source
#' comes with this package. `installCore()` installs it and downloads the
#' libraries that it needs. Run it once, and again after an upgrade.
#'
#' A Python that you chose, with `RETICULATE_PYTHON` or
#' [reticulate::use_python()], always comes first. Otherwise the environment
#' made by `installCore()` is used. If there is none, reticulate 1.41 and later
#' make one by themselves at the first call.
#'
#' @param python A Python to install into. By default a private environment is
#'   made under `tools::R_user_dir("monetMuData", "cache")`.
#' @param base The Python from which that environment is made. By default the
#'   first on the `PATH` that the core and reticulate both support.
#' @return `installCore()` gives the path of the Python, invisibly.
#'   `coreInfo()` starts the core, and gives a list of the `python` in use and
#'   the core's `version`.
#' @examples
#' if (interactive()) installCore()
#' coreInfo()
#' @export
installCore <- function(python = NULL, base = NULL) {
    if (!file.exists(file.path(.bundledCore(), "monet_mudata", "bridge"))) {
        stop("This copy of monetMuData lacks the core's source, as it came ",
            "from a checkout without symbolic links. Install it from a ",
            "built tarball.",
            call. = FALSE
        )
    }
    isPrivate <- is.null(python)
    if (isPrivate) {
        base <- base %||% .findBasePython()
        unlink(.completionMark())
        .runPython(base, c("-m", "venv", "--clear", .coreHome()))
        python <- .pythonIn(.coreHome())
    }
    .runPython(python, c("-m", "pip", "install", "--quiet", .bundledCore()))
    if (isPrivate) file.create(.completionMark())
    if (reticulate::py_available()) {
        message("The core is installed. Restart R to use it.")
    } else {
        reticulate::use_python(python, required = !isPrivate)
        message("The core is installed in ", python, ".")
    }
    invisible(python)
}

#' @rdname installCore
#' @export
coreInfo <- function() {
    .core()
    list(python = reticulate::py_config()$python, version = .state$version)
}

.python <- function(python, arguments, ...) {
    # R's library path would make it load another Python's libpython.
    withr::local_envvar(LD_LIBRARY_PATH = NA)
    system2(path.expand(python), shQuote(arguments), ...)
}

.runPython <- function(python, arguments) {
    if (.python(python, arguments) != 0) {
        stop("The core is not installed, because this command failed:\n  ",
            paste(c(python, arguments), collapse = " "),
            call. = FALSE
        )
    }
}

.findBasePython <- function() {
    # Older releases of reticulate cannot be relied on to start Python 3.12.
    newest <- if (utils::packageVersion("reticulate") < "1.41") 11 else 99
    test <- sprintf(paste(
        "import ensurepip, sys;",
        "sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, %d))"
    ), newest)
    found <- Sys.which(c("python3", "python", paste0("python3.", 13:11)))
    for (python in found[nzchar(found)]) {
        status <- .python(python, c("-c", test), stdout = FALSE, stderr = FALSE)
        if (status == 0) return(python)
    }
    stop("There is no Python 3.11", if (newest > 11) " or later",
        " with venv on the PATH. Run:\n",
        "  installCore(base = reticulate::install_python(\"3.11:latest\"))",
        call. = FALSE
    )
}

.core <- function() {
    .state$session <- .state$session %||% .startCore()
    .state$session
}

.startCore <- function() {
    isSettled <- reticulate::py_available() || .canProvision() ||
        nzchar(Sys.getenv("RETICULATE_PYTHON"))
    if (!isSettled) {
        # Look first: once a Python has started, R cannot switch to another.
        found <- reticulate::py_discover_config("monet_mudata")
        if (is.null(found$required_module_path)) {
            .stopSetUp("is not installed", found)
        }
    }
    tryCatch(
        {
            version <- reticulate::import("monet_mudata")[["__version__"]]
            protocol <- reticulate::import("monet_mudata.bridge")$PROTOCOL
            session <- reticulate::import("monet_mudata.bridge.session")
        },
        error = function(error) {
            reason <- strsplit(conditionMessage(error), "\n")[[1]][1]
            .stopSetUp(sprintf("cannot be loaded (%s)", reason))
        }
    )
    .requireMatch(version, protocol)
    .state$version <- version
    session
}

.requireMatch <- function(version, protocol) {
    own <- utils::packageVersion("monetMuData")
    release <- numeric_version(sub("^([0-9]+\\.[0-9]+).*", "\\1", version))
    if (!identical(protocol, .protocol) || release < own[, c(1, 2)]) {
        .stopSetUp(sprintf(
            "has version %s, which does not match monetMuData %s", version, own
        ))
    }
}

.stopSetUp <- function(problem, config = .runningConfig()) {
    chosen <- .chosenPython(config)
    install <- "monetMuData::installCore(%s)"
    stop(errorCondition(
        paste0(
            "The Python core ", problem, ". ",
            if (length(chosen)) {
                paste0(
                    "To install it in the Python that you chose, run:\n  ",
                    sprintf(install, paste("python =", deparse(chosen))),
                    "\nThat must be Python 3.11, or a later one with a ",
                    "current reticulate. Otherwise undo the choice. "
                )
            },
            "For an environment of its own, run:\n  ", sprintf(install, ""),
            if (reticulate::py_available()) "\nThen restart R."
        ),
        class = c("monetMuDataSetUpError", "monetMuDataError")
    ))
}

.runningConfig <- function() {
    if (reticulate::py_available()) reticulate::py_config()
}

.chosenPython <- function(config) {
    isForced <- length(config$forced) && config$forced != "py_require()"
    python <- if (isForced) config$python else Sys.getenv("RETICULATE_PYTHON")
    isOurs <- startsWith(python, .coreHome()) || python %in% c("", "managed")
    if (!isOurs) python
}
