"""What each public function, option and slot is called in R."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import monet_mudata

FUNCTIONS = {
    "runMONET": "tl.monet",
    "runMONTI": "tl.monti",
    "classifySamples": "tl.classify",
    "choosePanel": "tl.panel",
    "renameModules": "tl.rename_modules",
    "findLevels": "tl.levels",
    "useLevel": "tl.use_level",
    "testSurvival": "tl.survival",
    "testClinical": "tl.clinical",
    "testAbundance": "tl.abundance",
    "testMarkers": "tl.markers",
    "testEnrichment": "tl.enrichment",
    "testStability": "tl.stability",
    "crossValidateMONET": "tl.cross_validate",
    "testOmicDropping": "tl.drop_omics",
    "crossValidateMONTI": "tl.monti_cv",
    "compareMONTIOmics": "tl.monti_omic_subsets",
    "compareMONTIRanks": "tl.monti_rank",
    "searchMONTI": "tl.monti_search",
    "screenMONTI": "tl.monti_screen",
    "getModules": "get.modules",
    "getAssignments": "get.assignments",
    "getLabels": "get.labels",
    "getLevels": "get.levels",
    "getLevelEvidence": "get.level_evidence",
    "getScores": "get.scores",
    "getOmicCalls": "get.omic_calls",
    "getSwaps": "get.swaps",
    "getCorrected": "get.corrected",
    "getConfounding": "get.confounding",
    "getSeparation": "get.separation",
    "getComposition": "get.composition",
    "getBorders": "get.borders",
    "getUnknowns": "get.unknowns",
    "getReplication": "get.replication",
    "getPanel": "get.panel",
    "getSurvival": "get.survival",
    "getKaplanMeier": "get.kaplan_meier",
    "getFollowUp": "get.follow_up",
    "getCox": "get.cox",
    "getProportionalHazards": "get.proportional_hazards",
    "getCharacteristics": "get.characteristics",
    "getClinical": "get.clinical",
    "getAbundance": "get.abundance",
    "getMarkers": "get.markers",
    "getEnrichment": "get.enrichment",
    "getStability": "get.stability",
    "getCrossValidation": "get.cross_validation",
    "getOmicDropping": "get.omic_dropping",
    "getFeatureGenes": "get.feature_genes",
    "getMONTIFactors": "get.monti_factors",
    "getMONTIScores": "get.monti_scores",
    "getMONTIConfusion": "get.monti_confusion",
    "plotCoverage": "pl.coverage",
    "plotScores": "pl.scores",
    "plotSeparation": "pl.separation",
    "plotLevels": "pl.levels",
    "plotLevelEvidence": "pl.level_evidence",
    "plotConsensus": "pl.consensus",
    "plotGraph": "pl.graph",
    "plotEmbedding": "pl.embedding",
    "plotSpatial": "pl.spatial",
    "plotSurvival": "pl.survival",
    "plotForest": "pl.forest",
    "plotMarkerHeatmap": "pl.markers",
    "plotMarkerDots": "pl.dotplot",
    "plotVolcano": "pl.volcano",
    "plotAbundance": "pl.abundance",
    "plotEnrichment": "pl.enrichment",
    "plotOncoprint": "pl.oncoprint",
    "plotPanel": "pl.panel",
    "plotStability": "pl.stability",
    "plotMONTIFactors": "pl.monti_factors",
    "plotMONTIEmbedding": "pl.monti_embedding",
    "plotMONTIGene": "pl.monti_gene",
    "plotMONTIGeneOverlap": "pl.monti_gene_overlap",
    "plotMONTIConfusion": "pl.monti_confusion",
    "plotMONTIOmics": "pl.monti_omic_subsets",
    "plotMONTIRanks": "pl.monti_rank",
    "plotMONTISearch": "pl.monti_search",
    "plotMONTIScreen": "pl.monti_screen",
    "geneTensor": "pp.gene_tensor",
    "promoterMap": "pp.promoter_map",
    "nonnegativeCP": "nonnegative_cp",
    "writeReport": "write_report",
    "writeModel": "io.write_model",
    "writeWorkbook": "write_workbook",
}

RENAMED_OPTIONS = {
    "data": "x",
    "query": "x",
    "mods": "experiments",
    "layer": "assay",
    "use_rep": "dimred",
    "rng": "seed",
    "normalize": "proportions",
    "xlabel": "xlab",
    "ylabel": "ylab",
}
# R functions always return a copy, and always draw on the current device.
PYTHON_ONLY_OPTIONS = ("copy", "ax", "show")

AXES = {"samples": "obs", "features": "var"}
EMBEDDINGS = {"PCA": "X_pca", "LSI": "X_lsi", "UMAP": "X_umap", "TSNE": "X_tsne"}


def python_function(r_name: str) -> Callable[..., Any]:
    return attrgetter(FUNCTIONS[r_name])(monet_mudata)


def r_option(name: str) -> str:
    return RENAMED_OPTIONS.get(name) or re.sub(r"_([a-z])", lambda found: found[1].upper(), name)


def r_embedding(key: str) -> str:
    return next((name for name, own in EMBEDDINGS.items() if own == key), key)
