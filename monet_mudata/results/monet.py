"""The record of MONET's modules."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..inputs.design import Design
from ..weighting.scheme import SAMPLES
from . import slots
from .record import INDEX, Arrays, Record

if TYPE_CHECKING:
    from ..monet.placement import Placement

MODEL_PREFIX = "model_"
REP_PROJECTIONS = "routes"  # in a model, named as in format 1: from X into each embedding of `use_rep`
VERDICTS = {
    "distinct": ("is distinct", "are distinct", "A gap parts each from every other type."),
    "slice": (
        "may be a slice of a continuum",
        "may be slices of a continuum",
        "No gap parts each from its nearest module, so the border could lie elsewhere.",
    ),
}


class MonetResult(Record):
    METHOD = "monet"
    MAKES_GROUPS = True
    PER_SAMPLE = ("batches",)
    NAMED: ClassVar = {"coverage": [INDEX], "scores": [INDEX], "modules": [INDEX], "confounding": ["module"]}

    coverage: pd.DataFrame
    scores: pd.DataFrame
    modules: pd.DataFrame
    objective: float
    aucs: Mapping[str, np.ndarray] | None = None  # by omic, modules x modules in the tables' order
    reasons: np.ndarray | None = None  # for the modules' verdicts; {0} and so on stand for their names
    confounding: pd.DataFrame | None = None
    model: Mapping[str, Any] | None = None  # refers to modules by position; users may delete it
    batches: np.ndarray | None = None  # see batch_names.py

    @property
    def design(self) -> Design:
        return Design.from_params(self.params)

    def verdicts(self) -> pd.DataFrame:
        """By module: the verdict and its reason. No columns for another weighting, or an earlier release."""
        table = self.modules.filter(["verdict"])
        if "verdict" in table:
            table["reason"] = [
                each.format(*table.index) for each in np.ravel(() if self.reasons is None else self.reasons)
            ]
        return table

    @classmethod
    def expected_slots(cls, key: str, omics: Iterable[str]) -> tuple[list[str], list[str]]:
        parts = [None, *omics]
        columns = [key, *(slots.score_column(key, omic) for omic in parts)]
        arrays = [slots.score_matrix(key, omic) for omic in parts]
        evidence = [slots.probability_column(key), slots.conflict_column(key)]
        return columns + evidence, [*arrays, slots.call_matrix(key), slots.embedding(key)]

    def to_stored(self) -> tuple[dict[str, Any], Arrays]:
        entry, per_sample = super().to_stored()
        if self.model is not None:
            entry["model"], of_model = split_model(self.model)
            per_sample |= of_model
        return entry, per_sample

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], per_sample: Arrays) -> Self:
        record = super().from_stored(entry, per_sample)
        if record.model is None or SAMPLES not in record.model:
            return record
        samples = {
            name.removeprefix(MODEL_PREFIX): values
            for name, values in per_sample.items()
            if name.startswith(MODEL_PREFIX)
        }
        is_complete = bool(samples) or not any(n.startswith(MODEL_PREFIX) for n in entry[slots.PER_SAMPLE])
        return replace(record, model={**record.model, SAMPLES: samples} if is_complete else None)


def split_model(model: Mapping[str, Any]) -> tuple[dict[str, Any], Arrays]:
    """The part for `uns`, and the arrays for `obsm`."""
    per_sample = {MODEL_PREFIX + name: values for name, values in model.get(SAMPLES, {}).items()}
    return {name: {} if name == SAMPLES else part for name, part in model.items()}, per_sample


def describe_verdicts(result: MonetResult) -> Iterator[tuple[str, str]]:
    """Sentences for the log and the report, each with its evidence. Artefacts get one each."""
    if (table := result.verdicts()).empty:
        return
    for verdict, (one, several, evidence) in VERDICTS.items():
        if len(names := table.index[table["verdict"] == verdict]):
            yield f"{', '.join(names)} {one if len(names) == 1 else several}.", evidence
    for name, verdict, reason in table[~table["verdict"].isin(list(VERDICTS))].itertuples():
        yield f"{name} is {'a ' * (verdict == 'mixture')}{verdict}.", reason


def require_evidence(key: str, is_there: bool) -> None:
    if not is_there:
        raise ValueError(
            f"uns[{key!r}] does not say what each omic alone shows. That takes modules found by this "
            "release's mm.tl.monet, with weighting='adaptive'."
        )


def placement_slots(
    key: str,
    placement: "Placement",
    names: Iterable[str],
    omics: Iterable[str],
    rows: np.ndarray | slice = slice(None),
) -> tuple[dict[str, Any], Arrays]:
    """The columns and arrays of modules and scores. `rows` gives each row its sample in `placement`."""
    columns = {
        key: pd.Categorical.from_codes(placement.labels[rows], pd.Index(list(names), dtype=object)),
        slots.score_column(key): placement.at_nearest(placement.gains)[rows],
    }
    arrays = {slots.score_matrix(key): placement.gains[rows]}
    if placement.embedding is not None:
        arrays[slots.embedding(key)] = placement.embedding[rows]
    omics = list(omics)
    if (evidence := placement.evidence) is not None:
        columns[slots.probability_column(key)] = evidence.probability[rows]
        columns[slots.conflict_column(key)] = evidence.conflicts[rows]
        arrays[slots.call_matrix(key)] = evidence.calls[rows][:, list(map(placement.omics.index, omics))]
    for name in omics:
        omic = placement.omics.index(name)
        sums = placement.sums[omic]
        sums[~placement.measured[:, omic]] = np.nan
        columns[slots.score_column(key, name)] = placement.at_nearest(sums)[rows]
        arrays[slots.score_matrix(key, name)] = sums[rows]
    return columns, arrays
