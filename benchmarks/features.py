"""Each public feature, as a user calls it in each interface.

A call runs in its input's folder, which `inputs.py` describes. `x` is that input, already read.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import monet_mudata as mm

TABLES = {name: f"{name}.tsv" for name in ("rna", "methylation", "protein")}
OUTCOME = {"time": "time", "event": "event"}
R_OUTCOME = "time = 'time', event = 'event'"
RUN = "run data.h5mu --output out.h5mu"
CLASSIFY = "classify data.h5mu --reference data.h5mu --key-added placed --output out.h5mu"
MONTI = "monti data.h5mu --groupby truth --output out.h5mu"


@dataclass(frozen=True)
class Feature:
    input: str
    python: Callable[[Any], object]
    r: str | None = None
    cli: str | None = None


def _figures(input: str, *calls: tuple[str, str]) -> Feature:
    """Figures by their names in Python and R, each drawn to the last pixel."""

    def draw(x: Any) -> None:
        import matplotlib.pyplot as plt

        for name, _ in calls:
            getattr(mm.pl, name)(x, show=False)
            plt.savefig("figure.png")
            plt.close()

    return Feature(input, draw, f"png('figure.png'); {'; '.join(f'{r}(x)' for _, r in calls)}; dev.off()")


def _promoters(x: Any) -> object:
    import pandas as pd

    return mm.pp.promoter_map(pd.read_csv("probes.csv"), pd.read_csv("genes.csv"))


def tensor(x: Any) -> np.ndarray:
    return np.stack([omic.X for omic in x.mod.values()])


def _weighting(name: str) -> Feature:
    return Feature(
        "trial",
        lambda x: mm.tl.monet(x, weighting=name),
        f"runMONET(x, weighting = '{name}')",
        f"{RUN} --weighting {name}",
    )


FEATURES = {
    "monet": Feature("cohort", lambda x: mm.tl.monet(x), "runMONET(x)", RUN),
    "monet_cells": Feature("cells", lambda x: mm.tl.monet(x), "runMONET(x)", RUN),
    "monet_batches": Feature(
        "cohort",
        lambda x: mm.tl.monet(x, batch_key="stage"),
        "runMONET(x, batchKey = 'stage')",
        f"{RUN} --batch-key stage",
    ),
    "regions": Feature(
        "tissue",
        lambda x: mm.tl.monet(x, spatial_key="spatial"),
        "runMONET(x, spatialKey = 'spatial')",
        f"{RUN} --spatial-key spatial",
    ),
    "swaps": Feature("cohort", lambda x: mm.get.swaps(x), "getSwaps(x)"),
    "panel": Feature(
        "cohort",
        lambda x: mm.tl.panel(x, "truth"),
        "choosePanel(x, 'truth')",
        "panel data.h5mu --groupby truth --output out.h5mu",
    ),
    "monet_consensus": _weighting("consensus"),
    "monet_gmm": _weighting("gmm"),
    "monet_genes": Feature(
        "cohort",
        lambda x: mm.tl.monet(x, axis="var", key_added="genes"),
        "runMONET(x, axis = 'features', keyAdded = 'genes')",
        f"{RUN} --axis var --key genes",
    ),
    "classify": Feature(
        "cells",
        lambda x: mm.tl.classify(x, x, key_added="placed"),
        "classifySamples(x, x, keyAdded = 'placed')",
        CLASSIFY,
    ),
    "transfer": Feature(
        "cells",
        lambda x: mm.tl.classify(x, x, labels="truth", batch_key="batch"),
        "classifySamples(x, x, labels = 'truth', batchKey = 'batch')",
        f"{CLASSIFY} --labels truth --batch-key batch",
    ),
    "write_model": Feature(
        "cells",
        lambda x: mm.io.write_model(x, "model.h5ad", overwrite=True),
        "writeModel(x, 'model.h5ad', overwrite = TRUE)",
        "model data.h5mu --output model.h5ad",
    ),
    "survival": Feature(
        "cohort",
        lambda x: mm.tl.survival(x, **OUTCOME, covariates=["age"]),
        f"testSurvival(x, {R_OUTCOME}, covariates = 'age')",
    ),
    "clinical": Feature(
        "cohort",
        lambda x: mm.tl.clinical(x, columns=["age", "stage"]),
        "testClinical(x, columns = c('age', 'stage'))",
    ),
    "markers": Feature("cells", lambda x: mm.tl.markers(x), "testMarkers(x)"),
    "donor_markers": Feature(
        "cells",
        lambda x: mm.tl.markers(x, "condition", sample_key="donor"),
        "testMarkers(x, 'condition', sampleKey = 'donor')",
    ),
    "markers_within": Feature(
        "cells",
        lambda x: mm.tl.markers(x, "condition", sample_key="donor", within="monet"),
        "testMarkers(x, 'condition', sampleKey = 'donor', within = 'monet')",
    ),
    "abundance": Feature(
        "cells",
        lambda x: mm.tl.abundance(x, sample_key="donor", condition="condition"),
        "testAbundance(x, sampleKey = 'donor', condition = 'condition')",
    ),
    "enrichment": Feature(
        "cohort",
        lambda x: mm.tl.enrichment(x, gene_sets="sets.gmt"),
        "testEnrichment(x, geneSets = 'sets.gmt')",
    ),
    "levels": Feature("cells", lambda x: mm.tl.levels(x), "findLevels(x)", f"{RUN} --levels"),
    "stability": Feature("trial", lambda x: mm.tl.stability(x), "testStability(x)"),
    "cross_validate": Feature("trial", lambda x: mm.tl.cross_validate(x), "crossValidateMONET(x)"),
    "drop_omics": Feature("trial", lambda x: mm.tl.drop_omics(x), "testOmicDropping(x)"),
    "promoter_map": Feature(
        "cohort", _promoters, "promoterMap(read.csv('probes.csv'), read.csv('genes.csv'))"
    ),
    "gene_tensor": Feature("cohort", lambda x: mm.pp.gene_tensor(x), "geneTensor(x)"),
    "nonnegative_cp": Feature(
        "cohort",
        lambda x: mm.nonnegative_cp(tensor(x), 30),
        "nonnegativeCP(simplify2array(as.list(MultiAssayExperiment::assays(x))), 30)",
    ),
    "monti": Feature("cohort", lambda x: mm.tl.monti(x, "truth"), "runMONTI(x, 'truth')", MONTI),
    "monti_classify": Feature(
        "cohort",
        lambda x: mm.tl.classify(x, x, key="monti", key_added="placed"),
        "classifySamples(x, x, key = 'monti', keyAdded = 'placed')",
        f"{CLASSIFY} --key monti",
    ),
    # The evaluations repeat one fit many times, so a few repeats say as much as the default number.
    "monti_cv": Feature(
        "trial",
        lambda x: mm.tl.monti_cv(x, "truth", n_folds=3),
        "crossValidateMONTI(x, 'truth', nFolds = 3)",
        f"{MONTI} --cv 3",
    ),
    "monti_omic_subsets": Feature(
        "trial",
        lambda x: mm.tl.monti_omic_subsets(x, "truth", n_folds=2, rank=10),
        "compareMONTIOmics(x, 'truth', nFolds = 2, rank = 10)",
    ),
    "monti_search": Feature(
        "trial",
        lambda x: mm.tl.monti_search(x, "truth", ranks=[5, 10], n_folds=2),
        "searchMONTI(x, 'truth', ranks = c(5, 10), nFolds = 2)",
    ),
    "monti_screen": Feature(
        "trial",
        lambda x: mm.tl.monti_screen(x, ["truth", "stage"], n_folds=2, rank=10),
        "screenMONTI(x, c('truth', 'stage'), nFolds = 2, rank = 10)",
    ),
    "monti_rank": Feature(
        "trial",
        lambda x: mm.tl.monti_rank(x, ranks=[5, 10]),
        "compareMONTIRanks(x, ranks = c(5, 10))",
    ),
    "figures": _figures(
        "trial",
        ("coverage", "plotCoverage"),
        ("scores", "plotScores"),
        ("graph", "plotGraph"),
        ("embedding", "plotEmbedding"),
        ("survival", "plotSurvival"),
        ("forest", "plotForest"),
        ("separation", "plotSeparation"),
        ("markers", "plotMarkerHeatmap"),
        ("volcano", "plotVolcano"),
    ),
    "joint_map": Feature(
        "cells",
        lambda x: mm.pl.embedding(x, basis="X_monet", file="map.png", overwrite=True),
        "plotEmbedding(x, basis = 'X_monet', file = 'map.png', overwrite = TRUE)",
    ),
    "monti_figures": _figures(
        "trial",
        ("monti_factors", "plotMONTIFactors"),
        ("monti_embedding", "plotMONTIEmbedding"),
        ("monti_gene_overlap", "plotMONTIGeneOverlap"),
    ),
    "report": Feature(
        "trial",
        lambda x: mm.write_report(x, "report.html", **OUTCOME, n_resamples=0, overwrite=True),
        f"writeReport(x, 'report.html', {R_OUTCOME}, nResamples = 0, overwrite = TRUE)",
        "report data.h5mu --output report.html --time time --event event --n-resamples 0",
    ),
    "workbook": Feature(
        "cohort",
        lambda x: mm.write_workbook(x, "tables.xlsx", overwrite=True),
        "writeWorkbook(x, 'tables.xlsx', overwrite = TRUE)",
    ),
    "read_omics": Feature("cohort", lambda x: mm.io.read_omics(TABLES, obs="clinical.csv")),
    "read_h5mu": Feature("cells", lambda x: mm.io.read_h5mu("data.h5mu"), "importH5MU('data.h5mu')"),
    "write_h5mu": Feature(
        "cells",
        lambda x: mm.io.write_h5mu(x, "out.h5mu", overwrite=True),
        "exportH5MU(x, 'out.h5mu', overwrite = TRUE)",
    ),
}
