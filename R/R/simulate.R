#' Simulate single cells
#'
#' Sparse gene counts and antibody counts of cells of known types, to try the
#' package on at any size.
#'
#' @inheritParams runMONET
#' @param n The number of cells.
#' @param nGenes,nAntibodies The numbers of features.
#' @param nTypes The number of cell types.
#' @return A MultiAssayExperiment, with each cell's type in its `colData`.
#' @examples
#' simulateCells(200)
#' @export
simulateCells <- function(
        n = 1000, nGenes = 200, nAntibodies = 20, nTypes = 3, seed = 0) {
    .fromParts(.ask("dataset", name = "simulated_cells", arguments = list(
        n = n, n_genes = nGenes, n_antibodies = nAntibodies, n_types = nTypes,
        rng = .asSeed(seed)
    )))
}
