"""The technical variables that modules may merely follow."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._runtime.sampling import draw_evenly
from ..omics.cohort import Cohort
from ..omics.matrix import take_gaps, totals
from ..omics.normalise import DEPTH_REMOVED
from ..stats.columns import as_categories
from ..stats.confounding import COLUMNS, confounding
from .reading import Data, modalities, read_column

SUSPECT_WORDS = {
    *(
        "batch",
        "plate",
        "lane",
        "run",
        "library",
        "pool",
        "chip",
        "slide",
        "flowcell",
        "protocol",
        "platform",
    ),
    *("donor", "patient", "subject", "individual", "sample", "ident"),
    *("site", "center", "centre", "hospital", "study", "dataset", "sex", "gender"),
}
# "sample_type" and "patient_age" are about a sample or patient, and do not name one.
FILLER_WORDS = {"id", "name", "number", "no", "orig", "seq", "sequencing", "tissue", "source", "collection"}
MOST_MEASURED = 2000
WHOLLY_CONFOUNDED = (
    "That holds though its effect was removed. The two are wholly confounded, and the data cannot say "
    "whether the difference is biology."
)


class Suspect(NamedTuple):
    name: str
    values: pd.Series  # over the cohort's samples
    remedy: str


def confounding_table(suspects: list[Suspect], labels: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """A row for each variable and module."""
    rows = [
        (suspect.name, *row, suspect.remedy)
        for suspect in suspects
        for row in confounding(suspect.values, labels, names).itertuples(index=False)
    ]
    kinds = {"in_module": float, "in_rest": float, "p_value": float, "follows": bool}
    return pd.DataFrame(rows, columns=["variable", *COLUMNS, "remedy"]).astype(kinds)


def suspect_column(column: str, values: pd.Series, is_removed: bool = False) -> Suspect:
    if is_removed:
        return Suspect(column, values, WHOLLY_CONFOUNDED)
    option = "batch_key" if isinstance(values.dtype, pd.CategoricalDtype) else "covariates"
    return Suspect(column, values, f"If that is unwanted, pass {option}={column!r}.")


def usual_suspects(
    data: Data, cohort: Cohort, recipes: Mapping[str, str], measured: pd.DataFrame, labels: np.ndarray
) -> list[Suspect]:
    """`measured` is samples x omics. Depths are read for a draw of the samples, from every module."""
    removed = {
        column: values.reindex(cohort.samples)
        for omic in cohort.omics.values()
        if omic.design is not None
        for column, values in omic.design.items()
    }
    suspects = [suspect_column(column, values, is_removed=True) for column, values in removed.items()]
    own = [
        f"{omic}:{column}"
        for omic, adata in modalities(data).items()
        if adata is not data
        for column in adata.obs
    ]
    for column in dict.fromkeys([*map(str, data.obs.columns), *own]):
        plain = column.rpartition(":")[2]
        is_new = column not in removed and (plain == column or not (plain in data.obs or plain in removed))
        if is_new and _looks_technical(plain):
            values = as_categories(read_column(data, column)).reindex(cohort.samples)
            if values.nunique() <= values.count() / 2:
                suspects.append(suspect_column(column, values))
    for omic, has in measured.items():
        if not has.all():
            values = pd.Series(pd.Categorical.from_codes(has.to_numpy(dtype=int), ["lacking", "measured"]))
            remedy = "Too few samples link those with and without it. Leave it out with `mods`, to compare."
            suspects.append(Suspect(f"whether {omic} was measured", values, remedy))
    return suspects + list(_properties(cohort, recipes, labels))


def _looks_technical(column: str) -> bool:
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()))
    return "batch" in words or (bool(words & SUSPECT_WORDS) and words <= SUSPECT_WORDS | FILLER_WORDS)


def _properties(cohort: Cohort, recipes: Mapping[str, str], labels: np.ndarray) -> Iterator[Suspect]:
    for name, omic in cohort.omics.items():
        if omic.is_embedding or omic.is_graph:
            continue
        positions = cohort.positions[name]
        rows = draw_evenly(labels[positions], MOST_MEASURED)
        block = omic.picked(rows)
        gaps, found = take_gaps(block), {}
        if recipes.get(name) in DEPTH_REMOVED:
            found[f"the depth of {name}"] = totals(block, 1)
        if gaps is not None:
            found[f"the missing values in {name}"] = totals(gaps, 1)
        for title, each in found.items():
            values = np.full(len(labels), np.nan)
            values[positions[rows]] = each
            remedy = "If that is unwanted, put it in a column of obs and pass that to `covariates`."
            yield Suspect(title, pd.Series(values), remedy)
