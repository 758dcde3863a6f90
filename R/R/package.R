#' Find and explain groups of samples in multi-omic data
#'
#' [runMONET()] finds modules of samples and [runMONTI()] the genes that mark
#' groups. [classifySamples()] places new samples. [testSurvival()],
#' [testClinical()], [testMarkers()], [testEnrichment()] and [testStability()]
#' explain the groups, and [writeReport()] puts it all on one page.
#'
#' The work is done by the Python package monet_mudata: see [installCore()].
#' Its log lines arrive as messages, and its errors as conditions of class
#' `monetMuDataError`. `options(monetMuData.verbose = FALSE)` turns off the
#' messages and the progress bars.
#'
#' @exportMethod runMONET runMONTI classifySamples
#' @import methods
#' @importClassesFrom Matrix dgCMatrix
#' @importClassesFrom MultiAssayExperiment MultiAssayExperiment
#' @importClassesFrom SummarizedExperiment SummarizedExperiment
#' @importFrom MultiAssayExperiment MultiAssayExperiment experiments sampleMap
#' @importFrom rlang %||%
#' @importFrom S4Vectors DataFrame metadata metadata<-
#' @importFrom SingleCellExperiment reducedDim<- reducedDims
#' @importFrom stats setNames
#' @importFrom SummarizedExperiment assays colData rowData
#' @keywords internal
"_PACKAGE"
