# R's tables as plain columns.

# The columns that hold one plain value a row. Unless `exact`, whole numbers
# become integers, so that the group 1 is named "1" and not "1.0".
.asTable <- function(table, withRows = FALSE, exact = FALSE) {
    columns <- lapply(.splitSurv(as.list(table)), .asColumn, exact)
    names(columns) <- make.unique(rlang::names2(columns))
    isPlain <- !vapply(columns, is.null, TRUE)
    if (exact && !all(isPlain)) {
        .warnLeftOut(paste("column", names(columns)[!isPlain]))
    }
    rows <- if (is.data.frame(table)) attr(table, "row.names")
    rows <- rows %||% rownames(table)
    .newTable(
        columns[isPlain & nzchar(names(columns))], nrow(table),
        if (withRows && is.character(rows)) rows
    )
}

# A Surv column "os" is "os.time" and "os.status".
.splitSurv <- function(columns) {
    isSurv <- vapply(columns, inherits, TRUE, "Surv")
    parts <- lapply(columns[isSurv], function(each) {
        as.list(as.data.frame(unclass(each)))
    })
    c(columns[!isSurv], unlist(parts, recursive = FALSE))
}

.asColumn <- function(column, exact) {
    if (is(column, "Rle")) column <- S4Vectors::decode(column)
    if (is.factor(column)) return(column)
    if (inherits(column, c("Date", "POSIXt"))) return(as.character(column))
    if (inherits(column, "difftime")) units(column) <- "days"
    isPlain <- typeof(column) %in% .plainTypes && length(column) == NROW(column)
    if (!isPlain) return(NULL)
    if (is.double(column)) .asNumbers(as.double(column), exact) else column
}

.asNumbers <- function(values, exact) {
    areWhole <- !exact && all(
        values == trunc(values) & abs(values) < .Machine$integer.max,
        na.rm = TRUE
    )
    if (areWhole) as.integer(values) else values
}
