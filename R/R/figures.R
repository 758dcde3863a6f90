#' Draw modules
#'
#' * `plotCoverage()`: modules by omics, filled where the module covers the
#'   omic.
#' * `plotScores()`: each module's association scores, a panel an omic.
#' * `plotSeparation()`: how well each omic alone tells the modules apart.
#' * `plotGraph()`: each omic's edge weights, with the samples sorted by module.
#'   It rebuilds the weights, which takes most of the time of a run.
#' * `plotEmbedding()`: the samples on a plane, by each omic or jointly,
#'   coloured by groups, numbers or a feature. Lonely samples are grey.
#'
#' A figure keeps its proportions and fills the current graphics device, or the
#' next panel of `par(mfrow)`, as vector graphics. If `figsize` is the device's
#' size, text has its true size. `pdf()` cannot embed a font, so there letters
#' are outlines; `cairo_pdf()` and `file = "figure.pdf"` embed TrueType fonts.
#'
#' Groups take their colours from `metadata(x)$<groupby>_colors` if it has one
#' for each level, by name or in order.
#'
#' @param x An object with a result of [runMONET()].
#' @param groupby The name of that result or, for `plotEmbedding()`, any column
#'   or a feature, whose experiment can be named as in `"adt:CD4"`.
#' @param experiments The experiments to draw.
#' @param maxSamples The most samples to draw. Large groups are thinned first.
#' @param basis A name in each experiment's `reducedDims`, or `"tsne"` or
#'   `"pca"` to compute one. By default its `UMAP` or `TSNE`, and otherwise
#'   `"tsne"`. `"X_monet"` gives the joint map.
#' @param legend Whether to add a legend.
#' @param assay The assay that holds the feature. By default the run's.
#' @param ... The options of every figure:
#'
#'   * `figsize`: its width and height in inches.
#'   * `title`, `xlab`, `ylab`: one text, or one for each panel.
#'   * `labels`: words for the names of experiments, columns, features or
#'     groups, as in `c(years_to_birth = "Age")`.
#'   * `file`: a `.pdf`, `.svg` or `.png` to write in place of drawing, and
#'     `overwrite` to let it replace a file.
#'   * `asTable`: `TRUE` to draw nothing and return the figure's data.
#'   * `replicates`, as in [runMONET()].
#' @return `NULL`, invisibly; with `asTable`, a data frame.
#' @examples
#' cells <- runMONET(simulateCells(150))
#' plotCoverage(cells)
#' plotScores(cells)
#' plotSeparation(cells)
#' plotGraph(cells)
#' plotEmbedding(cells, "monet_probability", basis = "X_monet")
#' plotEmbedding(cells, basis = "pca", file = tempfile(fileext = ".pdf"))
#' @export
plotCoverage <- function(x, groupby = "monet", ...) {
    .draw("plotCoverage", environment())
}

#' @rdname plotCoverage
#' @export
plotScores <- function(x, groupby = "monet", experiments = NULL, ...) {
    .draw("plotScores", environment())
}

#' @rdname plotCoverage
#' @export
plotSeparation <- function(x, groupby = "monet", experiments = NULL, ...) {
    .draw("plotSeparation", environment())
}

#' @rdname plotCoverage
#' @export
plotGraph <- function(
        x, groupby = "monet", experiments = NULL, maxSamples = 600, ...) {
    .draw("plotGraph", environment(), reads = "fitted")
}

#' @rdname plotCoverage
#' @export
plotEmbedding <- function(
        x, groupby = "monet", experiments = NULL, basis = NULL,
        maxSamples = 20000, legend = TRUE, assay = NULL, ...) {
    .draw("plotEmbedding", environment(), reads = "all")
}

#' Draw findings
#'
#' * `plotSurvival()`: the Kaplan-Meier curves of [testSurvival()], with the
#'   numbers at risk and the permutation p-value.
#' * `plotForest()`: the hazard ratios of its Cox model.
#' * `plotMarkerHeatmap()`: each group's most raised markers of [testMarkers()],
#'   under any tracks of clinical columns and mutations.
#' * `plotMarkerDots()`: the same markers, or chosen features, as a dot plot.
#' * `plotEnrichment()`: the clearest gene sets of [testEnrichment()].
#' * `plotAbundance()`: each donor's share of each group, by the condition of
#'   [testAbundance()].
#' * `plotOncoprint()`: genes by samples, sorted by group and then by mutation.
#' * `plotVolcano()`: one group's features by difference and p-value.
#' * `plotStability()`: the stored results of [testStability()],
#'   [crossValidateMONET()] and [testOmicDropping()].
#'
#' @inheritParams plotCoverage
#' @inheritParams getSurvival
#' @param groups The groups to draw in full; the others are faint.
#' @param interval Whether to shade the 95% intervals. By default for up to four
#'   curves.
#' @param timeUnit,axisUnit The unit of the time column, if its name does not
#'   give it, and the unit to draw: `"days"`, `"weeks"`, `"months"` or
#'   `"years"`.
#' @param maxTime Where the axis ends, in its own unit.
#' @param features The features to draw, whether markers or not.
#' @param copyNumber The experiments of copy numbers, drawn with white for two
#'   copies. By default those named so, or that hold signed grades.
#' @param nTop The number of markers or gene sets for each group.
#' @param maxQ The largest q-value of a marker or gene set.
#' @param columns Columns of `colData` to draw as tracks. With tracks, all
#'   panels have the same samples, and grey is missing.
#' @param categorical Those of them whose numbers are labels, not amounts.
#' @param mutations An experiment of mutations to draw as tracks.
#' @param genes Its genes to draw. By default those most often mutated.
#' @param group The group to draw. By default the first.
#' @param nLabels The most markers to name in a panel.
#' @param within For markers tested with `within`, the group in which; by
#'   default the first.
#' @param x An object with the result of the matching test.
#' @param groupby The column of groups that was tested.
#' @return `NULL`, invisibly; with `asTable`, a data frame.
#' @examples
#' data(miniACC)
#' miniACC$days <- with(colData(miniACC),
#'     ifelse(vital_status == 1, days_to_death, days_to_last_followup))
#' acc <- testSurvival(miniACC, "COC", time = "days", event = "vital_status",
#'     nPermutations = 1000)
#' plotSurvival(acc, "COC", title = "Overall survival")
#' plotForest(acc, "COC")
#'
#' acc <- testMarkers(acc, "COC", experiments = "RNASeq2GeneNorm")
#' plotMarkerHeatmap(acc, "COC", columns = "gender", mutations = "Mutations")
#' plotMarkerDots(acc, "COC")
#' plotOncoprint(acc, "COC", mutations = "Mutations")
#' plotVolcano(acc, "COC", group = "COC3")
#' @export
plotSurvival <- function(
        x, groupby = "monet", groups = NULL, interval = NULL, key = NULL,
        timeUnit = NULL, axisUnit = NULL, maxTime = NULL, ...) {
    .draw("plotSurvival", environment())
}

#' @rdname plotSurvival
#' @export
plotForest <- function(x, groupby = "monet", key = NULL, ...) {
    .draw("plotForest", environment())
}

#' @rdname plotSurvival
#' @export
plotMarkerHeatmap <- function(
        x, groupby = "monet", experiments = NULL, nTop = NULL, maxQ = 0.05,
        maxSamples = 1000, key = NULL, columns = NULL, categorical = NULL,
        mutations = NULL, genes = NULL, copyNumber = NULL, ...) {
    .draw("plotMarkerHeatmap", environment(), reads = "fitted")
}

#' @rdname plotSurvival
#' @export
plotMarkerDots <- function(
        x, groupby = "monet", experiments = NULL, nTop = NULL, maxQ = 0.05,
        key = NULL, features = NULL, ...) {
    .draw("plotMarkerDots", environment())
}

#' @rdname plotSurvival
#' @export
plotEnrichment <- function(
        x, groupby = "monet", nTop = 3, maxQ = 0.05, key = NULL, ...) {
    .draw("plotEnrichment", environment())
}

#' @rdname plotSurvival
#' @export
plotAbundance <- function(x, groupby = "monet", key = NULL, ...) {
    .draw("plotAbundance", environment())
}

#' @rdname plotSurvival
#' @export
plotOncoprint <- function(
        x, groupby = "monet", mutations, genes = NULL, columns = NULL,
        categorical = NULL, maxSamples = 1000, ...) {
    .draw("plotOncoprint", environment())
}

#' @rdname plotSurvival
#' @export
plotVolcano <- function(
        x, groupby = "monet", group = NULL, experiments = NULL, maxQ = 0.05,
        nLabels = 8, key = NULL, within = NULL, ...) {
    .draw("plotVolcano", environment())
}

#' @rdname plotSurvival
#' @export
plotStability <- function(x, groupby = "monet", key = NULL, ...) {
    .draw("plotStability", environment())
}

#' Draw MONTI's features and genes
#'
#' * `plotMONTIFactors()`: the selected features over samples and genes, with
#'   their weights for groups and omics.
#' * `plotMONTIEmbedding()`: the samples on a plane, by their factors.
#' * `plotMONTIGene()`: one gene's tensor values by group, a panel an omic.
#' * `plotMONTIGeneOverlap()`: how many feature genes each group has to itself,
#'   and how many each pair shares.
#'
#' @inheritParams plotCoverage
#' @param x An object with a result of [runMONTI()].
#' @param groupby The column of groups. By default those that MONTI was given.
#' @param nFeatures The most features to draw. Each group's strongest come
#'   first.
#' @param key The name of the result.
#' @param basis `"tsne"` or `"pca"`.
#' @param selected Use only the selected features. They were chosen to tell the
#'   groups apart, so with `FALSE` the picture is the fairer one.
#' @param gene Any gene of the tensor.
#' @return `NULL`, invisibly; with `asTable`, a data frame.
#' @examples
#' data(miniACC)
#' acc <- runMONTI(miniACC, "COC", rank = 6,
#'     experiments = c("RNASeq2GeneNorm", "gistict"))
#' plotMONTIFactors(acc)
#' plotMONTIEmbedding(acc, basis = "pca")
#' plotMONTIGene(acc, "CCNE1")
#' plotMONTIGeneOverlap(acc)
#' @export
plotMONTIFactors <- function(
        x, groupby = NULL, nFeatures = NULL, maxSamples = 1000, key = "monti",
        ...) {
    .draw("plotMONTIFactors", environment())
}

#' @rdname plotMONTIFactors
#' @export
plotMONTIEmbedding <- function(
        x, groupby = NULL, basis = "tsne", selected = TRUE, maxSamples = 20000,
        key = "monti", ...) {
    .draw("plotMONTIEmbedding", environment())
}

#' @rdname plotMONTIFactors
#' @export
plotMONTIGene <- function(
        x, gene, groupby = NULL, maxSamples = 20000, key = "monti", ...) {
    .draw("plotMONTIGene", environment(), reads = "fitted")
}

#' @rdname plotMONTIFactors
#' @export
plotMONTIGeneOverlap <- function(x, key = "monti", ...) {
    .draw("plotMONTIGeneOverlap", environment())
}

#' Draw MONTI's evaluations
#'
#' The results of [crossValidateMONTI()], [compareMONTIOmics()],
#' [compareMONTIRanks()], [searchMONTI()] and [screenMONTI()], in that order.
#'
#' @inheritParams plotCoverage
#' @param x An object with the result of that evaluation.
#' @param key The name of the result.
#' @return `NULL`, invisibly; with `asTable`, a data frame.
#' @examples
#' data(miniACC)
#' acc <- miniACC[, , c("RNASeq2GeneNorm", "gistict")]
#' acc <- crossValidateMONTI(acc, "C1A.C1B", nFolds = 2, rank = 4)
#' plotMONTIConfusion(acc)
#' @export
plotMONTIConfusion <- function(x, key = "monti_cv", ...) {
    .draw("plotMONTIConfusion", environment())
}

#' @rdname plotMONTIConfusion
#' @export
plotMONTIOmics <- function(x, key = "monti_omic_subsets", ...) {
    .draw("plotMONTIOmics", environment())
}

#' @rdname plotMONTIConfusion
#' @export
plotMONTIRanks <- function(x, key = "monti_rank", ...) {
    .draw("plotMONTIRanks", environment())
}

#' @rdname plotMONTIConfusion
#' @export
plotMONTISearch <- function(x, key = "monti_search", ...) {
    .draw("plotMONTISearch", environment())
}

#' @rdname plotMONTIConfusion
#' @export
plotMONTIScreen <- function(x, key = "monti_screen", ...) {
    .draw("plotMONTIScreen", environment())
}
