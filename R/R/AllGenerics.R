# Turn a function into a generic that has it as the method for every kind of
# object, so that its options are written once. The method for
# SummarizedExperiment also serves SingleCellExperiment, and that for anything
# else says what is expected.
.makeGeneric <- function(name) {
    where <- topenv(parent.frame())
    method <- generic <- get(name, where)
    body(generic) <- call("standardGeneric", name)
    setGeneric(name, generic, signature = "x", where = where)
    kinds <- c("MultiAssayExperiment", "SummarizedExperiment", "list", "ANY")
    for (kind in kinds) setMethod(name, kind, method, where = where)
}
