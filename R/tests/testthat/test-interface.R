interface <- .ask("describe")

test_that("every public Python function has an exported counterpart", {
    unnamed <- inPython(c(
        "from monet_mudata.bridge.names import FUNCTIONS",
        "answer = []",
        "for part in ('tl', 'get', 'pl', 'pp'):",
        "    for name in getattr(mm, part).__all__:",
        "        if f'{part}.{name}' not in FUNCTIONS.values():",
        "            answer.append(f'{part}.{name}')"
    ))
    expect_length(unnamed, 0)
    exported <- getNamespaceExports("monetMuData")
    expect_equal(setdiff(names(interface), exported), character())
})

for (name in names(interface)) {
    test_that(paste(name, "has Python's options and defaults"), {
        own <- as.list(formals(getExportedValue("monetMuData", name)))
        core <- interface[[name]]
        passedOn <- if (startsWith(name, "plot")) {
            c(
                "figsize", "title", "xlab", "ylab", "labels", "file",
                "overwrite", "asTable"
            )
        } else if ("..." %in% names(own)) {
            setdiff(names(formals(runMONTI)), c("groupby", "replicates"))
        }
        expect_setequal(
            union(setdiff(names(own), c("...", "replicates")), passedOn),
            as.vector(core$options)
        )
        shared <- intersect(names(own), core$options)
        optional <- Filter(function(each) !rlang::is_missing(each), own[shared])
        declared <- core$defaults[intersect(shared, names(core$defaults))]
        expect_equal(optional, declared)
    })
}

test_that("the main functions are S4 generics for each kind of object", {
    kinds <- c("MultiAssayExperiment", "SummarizedExperiment", "list")
    for (generic in c("runMONET", "runMONTI", "classifySamples")) {
        for (kind in kinds) expect_true(existsMethod(generic, kind))
    }
})

test_that("an option arrives through a caller's own default", {
    wrapper <- function(x, size = 12) runMONET(x, minSize = size)
    result <- S4Vectors::metadata(wrapper(plantedMatrices()))$monet
    expect_equal(result$params$min_size, 12)
})
