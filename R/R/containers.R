# The experiments of each kind of object, and whose samples their columns are.

.asContainer <- function(x) {
    if (is(x, "MultiAssayExperiment") || is(x, "SingleCellExperiment")) {
        x
    } else if (is(x, "SummarizedExperiment")) {
        if (is.null(colnames(x))) {
            stop("The samples need names: set colnames(x).", call. = FALSE)
        }
        x
    } else if (is(x, "list_OR_List") && length(dim(x)) != 2) {
        .listAsContainer(as.list(x))
    } else {
        stop("Expected a MultiAssayExperiment, a SingleCellExperiment or a ",
            "named list of matrices, not a ", class(x)[1], ".",
            if (length(dim(x)) == 2) " For one omic, pass list(rna = x).",
            call. = FALSE
        )
    }
}

.listAsContainer <- function(x) {
    if (!length(x) || !rlang::is_dictionaryish(x)) {
        stop("Give each matrix of the list a name of its own.", call. = FALSE)
    }
    x <- lapply(x, function(each) {
        if (is.data.frame(each)) as.matrix(each) else each
    })
    isFlat <- lengths(lapply(x, dim)) != 2
    if (any(isFlat)) {
        stop(.quoted(names(x)[isFlat]), " must be a features x samples matrix.",
            call. = FALSE
        )
    }
    x <- .withColumnNames(x)
    columns <- lapply(x, colnames)
    for (name in names(x)[vapply(columns, anyDuplicated, 0L) > 0]) {
        repeated <- unique(columns[[name]][duplicated(columns[[name]])])
        stop("'", name, "' has more than one column named ", .quoted(repeated),
            ". Rename them, or link replicates to their patient in a ",
            "MultiAssayExperiment.",
            call. = FALSE
        )
    }
    samples <- unlist(columns, use.names = FALSE)
    MultiAssayExperiment(x, DataFrame(row.names = unique(samples)), DataFrame(
        assay = factor(rep(names(x), lengths(columns)), names(x)),
        primary = samples, colname = samples
    ))
}

.withColumnNames <- function(x) {
    isNamed <- !vapply(lapply(x, colnames), is.null, TRUE)
    if (all(isNamed)) return(x)
    if (any(isNamed) || length(unique(vapply(x, ncol, 0L))) > 1) {
        stop("Samples are matched by column name, and there are none in ",
            .quoted(names(x)[!isNamed]), ".",
            call. = FALSE
        )
    }
    lapply(x, function(each) `colnames<-`(each, seq_len(ncol(each))))
}

.sampleNames <- function(x) {
    if (is(x, "MultiAssayExperiment")) return(rownames(colData(x)))
    samples <- colnames(x) %||% as.character(seq_len(ncol(x)))
    if (anyDuplicated(samples)) {
        stop("Sample names must be unique, but there is more than one ",
            .quoted(unique(samples[duplicated(samples)])),
            ". See make.unique().",
            call. = FALSE
        )
    }
    samples
}

.experimentsOf <- function(x) {
    if (is(x, "MultiAssayExperiment")) return(as.list(experiments(x)))
    if (!is(x, "SingleCellExperiment")) return(list(main = x))
    main <- SingleCellExperiment::mainExpName(x) %||% "main"
    others <- as.list(SingleCellExperiment::altExps(x, withDimnames = FALSE))
    if (main %in% names(others)) {
        stop("The main experiment and an altExp are both named '", main,
            "'. Set mainExpName(x).",
            call. = FALSE
        )
    }
    c(setNames(list(x), main), others)
}

# For each experiment, the sample that each of its columns belongs to.
.owners <- function(x, found, samples) {
    if (!is(x, "MultiAssayExperiment")) {
        return(lapply(found, function(each) samples))
    }
    links <- as.list(sampleMap(x))
    Map(function(name, experiment) {
        own <- links$assay == name
        links$primary[own][match(colnames(experiment), links$colname[own])]
    }, names(found), found)
}

# Numbered rows would be matched to the reference's by position.
.requireFeatureNames <- function(x, wanted) {
    found <- .experimentsOf(x)
    found <- found[names(found) %in% (wanted %||% names(found))]
    lacksNames <- function(each) nrow(each) && is.null(rownames(each))
    unnamed <- names(Filter(lacksNames, found))
    if (!length(unnamed)) return()
    stop("Features are matched to the reference's by name, and there are no ",
        "row names in ", .quoted(unnamed), ". If the reference has none ",
        "either and the rows are in its order, name them 1, 2, 3 and so on.",
        call. = FALSE
    )
}

.quoted <- function(names, most = 5) {
    shown <- paste0("'", utils::head(names, most), "'", collapse = ", ")
    rest <- length(names) - most
    if (rest > 0) sprintf("%s and %d more", shown, rest) else shown
}
