# Finding, installing and starting the Python core.

.protocol <- 3L # as in monet_mudata/bridge/__init__.py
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
    if (isPrivate) base <- base %||% .findBasePython()
    .requireUsable(python %||% base)
    if (isPrivate) {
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
    found <- Sys.which(c("python3", "python", paste0("python3.", 13:11)))
    for (python in found[nzchar(found)]) {
        if (is.null(.whyUnusable(python, "ensurepip"))) return(python)
    }
    stop("There is no Python 3.11", if (.startsNewPythons()) " or later",
        " with venv on the PATH. Run:\n",
        "  installCore(base = reticulate::install_python(\"3.11:latest\"))",
        call. = FALSE
    )
}

# Older releases of reticulate cannot be relied on to start Python 3.12.
.startsNewPythons <- function() utils::packageVersion("reticulate") >= "1.35"

# What keeps R from using a Python that must import `module`, or NULL.
.whyUnusable <- function(python, module = "sys") {
    if (!nzchar(Sys.which(path.expand(python)))) {
        return("does not exist, or is not a program")
    }
    code <- sprintf(
        "import sys, %s; print('%%d.%%d' %% sys.version_info[:2])", module
    )
    said <- suppressWarnings(
        .python(python, c("-c", code), stdout = TRUE, stderr = FALSE)
    )
    version <- numeric_version(c(rev(said), "")[1], strict = FALSE)
    if (is.na(version)) {
        "does not run as a Python"
    } else if (version < "3.11") {
        sprintf("is Python %s, and the core needs 3.11 or later", version)
    } else if (version > "3.11" && !.startsNewPythons()) {
        sprintf(paste(
            "is Python %s, which reticulate %s cannot start. Update it with",
            "install.packages(\"reticulate\"), or use Python 3.11"
        ), version, utils::packageVersion("reticulate"))
    }
}

# `otherwise` is the fault of a Python that looks usable, if one is known.
.requireUsable <- function(python, otherwise = NULL) {
    problem <- .whyUnusable(python) %||% otherwise
    if (is.null(problem)) return()
    stop(.setUpError(
        "The Python '", python, "' ", problem, ".\nChoose another; or unset ",
        "RETICULATE_PYTHON, leave out use_python(), restart R and run:\n  ",
        "monetMuData::installCore()"
    ))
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
    tryCatch(suppressWarnings(reticulate::py_config()), error = .stopUnstarted)
    tryCatch(
        {
            version <- reticulate::import("monet_mudata")[["__version__"]]
            protocol <- reticulate::import("monet_mudata.bridge")$PROTOCOL
            session <- reticulate::import("monet_mudata.bridge.session")
        },
        error = function(error) {
            .stopSetUp(sprintf("cannot be loaded (%s)", .firstLine(error)))
        }
    )
    .requireMatch(version, protocol)
    .state$version <- version
    session
}

.firstLine <- function(error) strsplit(conditionMessage(error), "\n")[[1]][1]

# Installing the core does not help a Python that cannot be started.
.stopUnstarted <- function(error) {
    problem <- sprintf("cannot be started (%s)", .firstLine(error))
    chosen <- .chosenPython(NULL)
    if (length(chosen)) .requireUsable(chosen, problem)
    .stopSetUp(problem)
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
    if (length(chosen)) .requireUsable(chosen)
    install <- "monetMuData::installCore(%s)"
    stop(.setUpError(
        "The Python core ", problem, ". ",
        if (length(chosen)) {
            paste0(
                "To install it in the Python that you chose, run:\n  ",
                sprintf(install, paste("python =", deparse(chosen))),
                "\nOtherwise undo the choice. "
            )
        },
        "For an environment of its own, run:\n  ", sprintf(install, ""),
        if (reticulate::py_available()) "\nThen restart R."
    ))
}

.setUpError <- function(...) {
    errorCondition(paste0(...),
        class = c("monetMuDataSetUpError", "monetMuDataError")
    )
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
