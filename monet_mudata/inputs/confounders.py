"""The technical variables that modules may merely follow."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._runtime.sampling import draw_evenly
from ..omics.cohort import Cohort
from ..omics.matrix import take_gaps, totals
from ..omics.normalise import DEPTH_REMOVED
from ..stats.confounding import COLUMNS, WITHIN, confounding
from .columns import as_categories
from .design import Design
from .names import bare, looks_like
from .reading import Data, all_columns, has_column, read_column

MOST_MEASURED = 2000
MIXING = ["mixing_before", "mixing_after"]
REMOVE = "If that is unwanted, pass {}={}."
MAKE_A_COVARIATE = "If that is unwanted, put it in a column of obs and pass that as a covariate."
# The advice fits the cause: no regression restores a damaged cell.
MEASURES = {
    "damage": "If those are damaged, remove them.",
    "depth": "If those are too shallow, remove them.",
    "quality": None,
}
WHOLLY_CONFOUNDED = (
    "That holds though the effect of {0} was removed. The modules and {0} are wholly confounded there, and "
    "the data cannot say whether the difference is biology."
)
PECULIAR = (
    "That holds though the effect of {0} was removed. Other modules span its levels, so those may simply "
    "differ in their mix of types."
)
UNLINKED = (
    "Too few samples link those with and without it, so one type may have become two modules. To compare, "
    "run without {0}."
)
HIDDEN_WITHOUT = (
    "Either only {0} shows the type, so that samples without it went to a similar module with a low "
    "probability, or it was measured mostly in samples of that type."
)


class Confounder(NamedTuple):
    name: str
    values: pd.Series  # over the cohort's samples
    remedy: str | Mapping[int, str] | None = None  # for all modules, or by label; None for a column of obs
    is_removed: bool = False
    kind: str = ""  # if it can make a module technical: "batch", "damage", "depth" or "quality"


def confounding_table(confounders: list[Confounder], labels: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """A row for each variable and module. Only a module that follows the variable gets a remedy."""
    rows = []
    explained: dict[str, str] = {}
    for confounder in sorted(confounders, key=lambda confounder: not confounder.is_removed):
        for row in confounding(confounder.values, labels, names).itertuples(index=False):
            if row.follows and confounder.is_removed:
                verdict = WHOLLY_CONFOUNDED if row.is_cut_off else PECULIAR
                explained.setdefault(row.module, verdict.format(confounder.name))
            remedy = _remedy(confounder, names.get_loc(row.module), explained.get(row.module))
            rows.append((confounder.name, *row[: len(COLUMNS)], remedy if row.follows else ""))
    kinds = {"in_module": float, "in_rest": float, "p_value": float, "follows": bool}
    return pd.DataFrame(rows, columns=["variable", *COLUMNS, "remedy"]).astype(kinds)


def without_levels(data: Data, table: pd.DataFrame) -> pd.DataFrame:
    """As it is stored: a column's levels may be patients' names, and can be read from `obs` again."""
    is_column = [has_column(data, str(name)) for name in table["variable"]]
    return table.assign(levels=table["levels"].astype(object).mask(np.array(is_column, bool), ""))


def _remedy(confounder: Confounder, label: int, explanation: str | None) -> str:
    if confounder.remedy is not None:
        return confounder.remedy if isinstance(confounder.remedy, str) else confounder.remedy[label]
    # A type that only some donors have follows their samples and runs too, and removing those would not help.
    option = "batch_key" if isinstance(confounder.values.dtype, pd.CategoricalDtype) else "covariates"
    return explanation or REMOVE.format(option, repr(confounder.name))


def describe_confounding(table: pd.DataFrame | None) -> Iterator[tuple[str, str]]:
    """For each kind of remedy: a sentence on which modules follow which variables, and the remedy."""
    if table is None or not (follows := table["follows"].astype(bool)).any():
        return
    followed = table[follows]
    # Remedies that differ only in the column to pass are said once.
    kinds = (
        followed["remedy"].astype(str).str.replace(r"^(If that is unwanted, pass \w+=).*", r"\1", regex=True)
    )
    for remedy, rows in followed.groupby(kinds, sort=False):
        modules = [module for module in dict.fromkeys(table["module"]) if module in set(rows["module"])]
        variables = list(dict.fromkeys(rows["variable"]))
        claim = f"{', '.join(modules)} follow{'s' * (len(modules) == 1)} {_any_of(variables)}."
        yield claim, f"{remedy}{_any_of(list(map(repr, variables)))}." if remedy.endswith("=") else remedy


def _any_of(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def likely_confounders(
    data: Data,
    cohort: Cohort,
    design: Design,
    recipes: Mapping[str, str],
    measured: pd.DataFrame,
    labels: np.ndarray,
) -> list[Confounder]:
    """`measured` is samples x omics. Depths are read for a draw of the samples, from every module."""
    removed = design.named_in(data)
    confounders = [
        Confounder(name, values.reindex(cohort.samples), is_removed=True) for name, values in removed.items()
    ]
    for column in all_columns(data):
        plain = bare(column)
        is_new = plain not in map(bare, removed) and (plain == column or plain not in data.obs)
        if is_new and looks_like(plain, "batch", "donor", "sex"):
            values = as_categories(read_column(data, column)).reindex(cohort.samples)
            if values.nunique() <= values.count() / 2:
                confounders.append(Confounder(column, values, kind="batch" * looks_like(plain, "batch")))
        elif is_new and (kind := next((each for each in MEASURES if looks_like(plain, each)), None)):
            values = read_column(data, column).reindex(cohort.samples)
            if pd.api.types.is_numeric_dtype(values) and values.nunique() > 2:
                numbers = pd.Series(values.to_numpy(float, na_value=np.nan)).replace(
                    [np.inf, -np.inf], np.nan
                )
                confounders.append(Confounder(column, numbers, MEASURES[kind], kind=kind))
    return [*confounders, *_lacking_omics(measured, labels), *_properties(cohort, recipes, labels)]


def _lacking_omics(measured: pd.DataFrame, labels: np.ndarray) -> Iterator[Confounder]:
    grouped = labels >= 0
    for omic, has in measured.items():
        if has.all():
            continue
        # A sample links if it has this omic, and one of those that the samples without it have.
        links = has & measured.loc[:, measured[~has].any()].any(axis=1)
        shares = links[grouped].groupby(labels[grouped]).mean()
        values = pd.Series(pd.Categorical.from_codes(has.to_numpy(dtype=int), ["lacking", "measured"]))
        remedies = {
            label: (HIDDEN_WITHOUT if share > 1 - WITHIN else UNLINKED).format(omic)
            for label, share in shares.items()
        }
        yield Confounder(f"whether {omic} was measured", values, remedies)


def _properties(cohort: Cohort, recipes: Mapping[str, str], labels: np.ndarray) -> Iterator[Confounder]:
    for name, omic in cohort.omics.items():
        if omic.is_embedding or omic.is_graph:
            continue
        positions = cohort.positions[name]
        rows = draw_evenly(labels[positions], MOST_MEASURED)
        block = omic.rows(rows)
        gaps, (depths, n_gaps) = take_gaps(block), np.full((2, len(labels)), np.nan)
        if recipes.get(name) in DEPTH_REMOVED:
            depths[positions[rows]] = totals(block, 1)
            yield Confounder(f"the depth of {name}", pd.Series(depths), MAKE_A_COVARIATE, kind="depth")
        if gaps is not None:
            n_gaps[positions[rows]] = totals(gaps, 1)
            yield Confounder(
                f"the missing values in {name}", pd.Series(n_gaps), MAKE_A_COVARIATE, kind="quality"
            )
