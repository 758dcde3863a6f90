"""The records of MONTI, of its evaluations and of the gene tensor."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from .._runtime.messages import logger
from . import slots
from .record import Arrays, Record

if TYPE_CHECKING:
    from ..monti.model import MontiModel


class MontiResult(Record):
    METHOD = "monti"
    NAMED: ClassVar = {"groups": [], "feature_genes": ["group"]}
    ALLOWS_NEW_LABELS = True

    genes: np.ndarray
    omics: np.ndarray
    groups: np.ndarray
    gene_factors: np.ndarray
    omic_factors: np.ndarray
    weights: np.ndarray
    selected: np.ndarray
    feature_genes: pd.DataFrame
    gene_coverage: pd.DataFrame
    errors: np.ndarray
    model: Mapping[str, Any] | None = None  # users may delete it

    @classmethod
    def expected_slots(cls, key: str, omics: Iterable[str]) -> tuple[list[str], list[str]]:
        return [key, slots.probability_column(key)], [slots.embedding(key), slots.probability_matrix(key)]

    def fitted(self) -> "MontiModel":
        from ..monti.stored import read_model

        if self.model is None:
            raise ValueError("The result's model has been deleted. Run mm.tl.monti again.")
        return read_model(self.model, self.gene_factors, self.omic_factors)


def model_fields(model: "MontiModel") -> dict[str, Any]:
    """The reverse of `MontiResult.fitted`. The factors stand at the top, for users."""
    from ..monti.stored import write_model

    basis = model.basis
    return {
        "genes": model.scaler.genes,
        "omics": slots.text(model.scaler.omics),
        "gene_factors": basis.gene_factors,
        "omic_factors": basis.omic_factors,
        "model": write_model(model),
    }


def call_slots(
    key: str,
    groups: np.ndarray,
    codes: np.ndarray,
    probabilities: np.ndarray,
    factors: np.ndarray | None = None,
) -> tuple[dict[str, Any], Arrays]:
    """The columns and arrays of calls, probabilities and factors. A code of -1 is no call."""
    columns = {
        key: pd.Categorical.from_codes(codes, pd.Index(groups, dtype=object)),
        slots.probability_column(key): np.where(
            codes < 0, np.nan, probabilities[np.arange(len(codes)), codes]
        ),
    }
    arrays = {} if factors is None else {slots.embedding(key): factors}
    return columns, arrays | {slots.probability_matrix(key): probabilities}


def log_coverage(coverage: pd.DataFrame, n_genes: int) -> None:
    covers = ", ".join(
        f"{omic} {genes:,}" for omic, genes in zip(coverage["omic"], coverage["genes"], strict=True)
    )
    logger.info(f"Genes covered, of {n_genes:,}: {covers}.")


class MontiEvaluation(Record):
    ALLOWS_NEW_LABELS = True

    scores: pd.DataFrame


class MontiCV(MontiEvaluation):
    METHOD = "monti_cv"
    WRITES_COLUMN = True
    NAMED: ClassVar = {"groups": [], "scores": ["group"]}

    groups: np.ndarray
    confusion: np.ndarray
    summary: Mapping[str, float]


class MontiOmicSubsets(MontiEvaluation):
    METHOD = "monti_omic_subsets"


class MontiSearch(MontiEvaluation):
    METHOD = "monti_search"

    best: Mapping[str, Any]


class MontiRank(MontiEvaluation):
    METHOD = "monti_rank"

    best: Mapping[str, int]


class MontiScreen(MontiEvaluation):
    METHOD = "monti_screen"

    skipped: Mapping[str, np.ndarray]

    @property
    def columns_read(self) -> dict[str, bool]:
        return super().columns_read | dict.fromkeys(self.scores["attribute"], True)


class GeneTensor(Record):
    METHOD = "gene_tensor"

    gene_coverage: pd.DataFrame
    model: Mapping[str, Any]
