"""A small cohort with every kind of result, and what its tables and its report say."""

import html
import re

import numpy as np
import pandas as pd
from planted_groups import as_mudata, blobs

import monet_mudata as mm

GROUPS = np.repeat([0, 1, 2], [30, 24, 18])
GENES = [f"rna{number}" for number in range(40)]
# Each table that names the groups, and where.
NAMED = {
    "modules": lambda data: mm.get.modules(data).index,
    "assignments": lambda data: mm.get.assignments(data)["monet"],
    "scores": lambda data: mm.get.scores(data).columns,
    "survival": lambda data: mm.get.survival(data, per_group=True)["group"],
    "kaplan_meier": lambda data: mm.get.kaplan_meier(data)["group"],
    "cox": lambda data: pd.concat([mm.get.cox(data)["level"], mm.get.cox(data)["reference"]]),
    "clinical": lambda data: mm.get.clinical(data, per_group=True)["group"],
    "markers": lambda data: mm.get.markers(data)["group"],
    "enrichment": lambda data: mm.get.enrichment(data)["group"],
    "stability": lambda data: mm.get.stability(data)["group"],
    "feature_genes": lambda data: mm.get.feature_genes(data)["group"],
    "monti_factors": lambda data: mm.get.monti_factors(data, "groups").index,
    "monti_scores": lambda data: mm.get.monti_scores(data)["group"],
    "monti_confusion": lambda data: mm.get.monti_confusion(data).index,
    "monti_calls": lambda data: mm.get.assignments(data, "monti")["monti"],
    "held_out_calls": lambda data: mm.get.assignments(data, "monti_cv")["monti_cv"],
}
OWN_TABLES = ("modules", "assignments", "scores")


def cohort(seed=0):
    """Three groups in two omics; the layer "other" has three unrelated groups."""
    mdata, rng = (
        as_mudata(rna=blobs(GROUPS, 40, seed), protein=blobs(GROUPS, 30, seed + 1)),
        np.random.default_rng(0),
    )
    other = rng.permutation(GROUPS)
    for omic in mdata.mod.values():
        omic.layers["other"] = blobs(other, omic.n_vars, seed=5)
    mdata.obs["time"] = rng.uniform(1000, 3000, len(GROUPS))
    mdata.obs["event"] = (rng.random(len(GROUPS)) < 0.8).astype(int)
    mdata.obs["age"] = rng.normal(60, 10, len(GROUPS))
    return mdata


def analysed():
    mdata = cohort()
    mm.tl.monet(mdata)
    mm.tl.survival(mdata, time="time", event="event", n_permutations=50)
    mm.tl.clinical(mdata, columns="age", n_permutations=50)
    mm.tl.markers(mdata)
    mm.tl.enrichment(mdata, gene_sets={"all but one": GENES[1:]})
    mm.tl.stability(mdata, n_resamples=2)
    mm.tl.cross_validate(mdata, n_folds=2)
    mm.tl.monti(mdata, "monet", mods="rna", rank=4)
    mm.tl.monti_cv(mdata, "monet", mods="rna", rank=4, n_folds=2)
    return mdata


def report_text(data, folder):
    mm.write_report(data, folder / "report.html", n_resamples=0, overwrite=True)
    page = (folder / "report.html").read_text(encoding="utf-8")
    return html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page))
