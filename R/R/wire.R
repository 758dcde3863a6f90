# R's values as the messages that monet_mudata/bridge/wire.py describes.

.plainTypes <- c("logical", "integer", "double", "character")

# Marks a matrix that the core reads in place. A wrapper, since setting an
# attribute would copy it.
.lend <- function(values) {
    if (!is.null(values)) structure(list(values), class = "monetLoan")
}

# Marks a vector that stays a vector even if it has one element.
.asArray <- function(values) array(values, length(values))

# The message's `text`, and the `vectors` that must live until it is read.
.pack <- function(value) {
    held <- new.env()
    held$vectors <- list()
    tree <- .encode(value, held)
    addresses <- vapply(held$vectors, rlang::obj_address, "")
    list(
        text = sprintf(
            '{"tree":%s,"addresses":[%s]}',
            tree, paste(sprintf('"%s"', addresses), collapse = ",")
        ),
        vectors = held$vectors
    )
}

.node <- function(kind, ...) {
    fields <- c(kind = sprintf('"%s"', kind), ...)
    paste0("{", paste0('"', names(fields), '":', fields, collapse = ","), "}")
}

.sequence <- function(items) paste0("[", paste(items, collapse = ","), "]")

.encode <- function(value, held) {
    if (is.null(value)) {
        .node("null")
    } else if (inherits(value, "monetLoan")) {
        .encodeMatrix(value[[1]], held)
    } else if (is.data.frame(value)) {
        .encodeTable(value, held)
    } else if (is.factor(value)) {
        .encodeColumn(value, held)
    } else if (is.list(value)) {
        .node("list",
            names = .encodeNames(names(value), held),
            items = .sequence(vapply(value, .encode, "", held = held))
        )
    } else {
        .encodeVector(value, held)
    }
}

.encodeVector <- function(value, held) {
    isScalar <- length(value) == 1 && is.null(dim(value))
    dtype <- attr(value, "dtype", exact = TRUE)
    .leaf(value, held,
        shape = if (!isScalar) .sequence(dim(value) %||% length(value)),
        names = .encodeNames(names(value), held),
        dtype = if (!is.null(dtype)) .leaf(dtype, held)
    )
}

.leaf <- function(values, held, ...) {
    type <- typeof(values)
    if (!type %in% .plainTypes) {
        stop("A ", class(values)[1], " cannot be used here.", call. = FALSE)
    }
    gaps <- NULL
    if (type == "character") {
        if (anyNA(values)) gaps <- .leaf(which(is.na(values)), held)
        text <- enc2utf8(as.vector(values))
        values <- writeBin(text, raw(), useBytes = TRUE)
    }
    buffer <- length(held$vectors)
    held$vectors[[buffer + 1L]] <- values
    .node("vector",
        type = sprintf('"%s"', type), buffer = buffer, missing = gaps, ...
    )
}

.encodeNames <- function(names, held) {
    if (!is.null(names)) .encodeColumn(names, held)
}

.encodeColumn <- function(values, held) {
    if (!is.factor(values)) {
        return(.leaf(values, held, shape = .sequence(length(values))))
    }
    if (anyNA(levels(values))) {
        values <- factor(values, levels(values), exclude = NA)
    }
    .node("factor",
        codes = .leaf(values, held),
        levels = .encodeColumn(levels(values), held),
        ordered = tolower(is.ordered(values))
    )
}

.encodeTable <- function(table, held) {
    rows <- attr(table, "row.names")
    .node("table",
        size = nrow(table),
        rows = if (is.character(rows)) .encodeColumn(rows, held),
        names = .encodeNames(names(table), held),
        items = .sequence(vapply(table, .encodeColumn, "", held = held))
    )
}

.encodeMatrix <- function(values, held) {
    shape <- .sequence(dim(values))
    if (!is(values, "dgCMatrix")) {
        return(.leaf(values, held, shape = shape, lent = "true"))
    }
    .node("sparse",
        shape = shape,
        x = .leaf(slot(values, "x"), held),
        i = .leaf(slot(values, "i"), held),
        p = .leaf(slot(values, "p"), held)
    )
}

.unpack <- function(reply) {
    .decode(jsonlite::parse_json(reply[[1]]), reply[[2]])
}

.decode <- function(node, buffers) {
    switch(node$kind,
        null = NULL,
        vector = .decodeVector(node, buffers),
        factor = structure(
            .values(node$codes, buffers),
            levels = .values(node$levels, buffers),
            class = c(if (node$ordered) "ordered", "factor")
        ),
        sparse = new("dgCMatrix",
            x = .values(node$x, buffers), i = .values(node$i, buffers),
            p = .values(node$p, buffers), Dim = unlist(node$shape)
        ),
        table = .newTable(
            .decodeList(node, buffers, .decodeColumn), node$size,
            if (!is.null(node$rows)) .values(node$rows, buffers)
        ),
        list = .decodeList(node, buffers, .decode)
    )
}

.decodeList <- function(node, buffers, decode) {
    items <- lapply(node$items, decode, buffers)
    if (!is.null(node$names)) names(items) <- .values(node$names, buffers)
    items
}

.decodeColumn <- function(node, buffers) {
    if (node$kind == "factor") return(.decode(node, buffers))
    .values(node, buffers)
}

.decodeVector <- function(node, buffers) {
    values <- .values(node, buffers)
    shape <- unlist(node$shape)
    # An array of one element keeps its dimension, to return as an array.
    if (length(shape) > 1 || identical(shape, 1L)) dim(values) <- shape
    if (!is.null(node$dtype)) {
        attr(values, "dtype") <- .values(node$dtype, buffers)
    }
    values
}

.values <- function(node, buffers) {
    values <- readBin(buffers[[node$buffer + 1L]], node$type, node$size)
    if (is.character(values)) {
        Encoding(values) <- "UTF-8"
        if (!is.null(node$missing)) values[.values(node$missing, buffers)] <- NA
    } else if (is.double(values) && anyNA(values)) {
        values[is.na(values)] <- NA
    }
    values
}

.newTable <- function(columns, size, rows = NULL) {
    table <- structure(columns, class = "data.frame")
    attributes(table)[["row.names"]] <- rows %||% .set_row_names(size)
    table
}
