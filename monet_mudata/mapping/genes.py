"""MONTI's omics as the mapping sees them: logged genes, before their quantiles and range are set."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..monti.gene_level import GeneLevel
from ..monti.model import MontiModel
from ..omics.matrix import Omic
from ..omics.normalise import Normalisation
from ..omics.projection import Projection
from ..omics.scaling import fit_scaling
from .adaptation import Adaptation
from .query import FEWEST_ROWS


def as_genes(level: GeneLevel, omic: Omic) -> Omic:
    """Named by their places in the level. A gene without any of its features is absent."""
    features, genes = level.pairs.T
    present = np.unique(genes[pd.Index(level.features).isin(omic.features.astype(str))[features]])
    return omic.computed(
        lambda rows: level.read(omic, rows)[:, present], pd.Index(present.astype(str)), is_sparse=False
    )


def gene_projection(level: GeneLevel, genes: Omic) -> Projection:
    """Z-scores of a reference's `as_genes`."""
    values, normalisation = genes.drawn(FEWEST_ROWS), Normalisation(level.scale, "zscore")
    scaling = fit_scaling(values, np.zeros(values.shape[0], bool), normalisation, select=False)[0]
    return Projection(genes.features.to_numpy(dtype=object), normalisation, scaling, scaling.centre)


def adapted_model(
    model: MontiModel, projections: Mapping[str, Projection], adaptation: Adaptation
) -> MontiModel:
    """The model that removes a batch's shifts, and leaves out its zero-filled genes."""
    levels = []
    for level in model.scaler.levels:
        scale, offset = np.ones(len(level.genes), np.float32), np.zeros(len(level.genes), np.float32)
        if level.name in adaptation.projections:
            fitted, own = projections[level.name], adaptation.projections[level.name]
            genes = fitted.features[fitted.scaling.kept].astype(int)
            scale[genes] = np.where(
                adaptation.is_absent(level.name), np.nan, fitted.scaling.spreads / own.scaling.spreads
            )
            offset[genes] = (fitted.centre - own.centre) * fitted.scaling.spreads
        levels.append(replace(level, shift=(scale, offset)))
    return replace(model, scaler=replace(model.scaler, levels=levels))
