"""MONET's models of format 1 (release 0.1.0), as today's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._runtime.parallel import one_blas_thread
from ..groups.discriminant import fit_calibrated
from ..omics.space import Space
from ..search.state import state_of
from ..weighting.adaptive import DEFAULT_OFFSET, write_model
from ..weighting.profiles import profile_graph
from ..weighting.scheme import UNLINKED_SAMPLES
from .evidence import Assessor


def weighting_from_format_1(model: Mapping[str, Any], params: Mapping[str, Any], sizes: np.ndarray) -> dict:
    """The entries of a model that belong to its weighting. `sizes` are the modules'."""
    if not (old := model["scheme"]):
        return {"scheme": {}}
    omics = list(model["omics"])
    if model["weighting"] == "adaptive":
        given = params.get("omic_weights", 1.0)
        weights = [given.get(name, 1.0) if isinstance(given, Mapping) else given for name in omics]
        with one_blas_thread:
            return _refitted(old, omics, np.array(weights, float), sizes)
    is_mixture, known = model["weighting"] == "gmm", {}
    for name in omics:
        if np.size(old[name]["coordinates"]):
            known[f"features_{name}"] = old[name]["coordinates"]
            known[f"links_{name}"] = np.asarray(old[name]["membership" if is_mixture else "sums"], np.float32)
    scheme = {"curves": {name: old[name]["curve"] for name in omics}} if is_mixture else {"n_stand_ins": 5}
    return {"scheme": scheme, UNLINKED_SAMPLES: known}


def _refitted(old: Mapping[str, Any], omics: list[str], weights: np.ndarray, sizes: np.ndarray) -> dict:
    """Discriminants of the stored modules, from the landmarks that the old model held."""
    stored = old["space"]
    points = np.split(
        np.asarray(stored["points"], np.float32), np.cumsum(stored["widths"], dtype=int)[:-1], 1
    )
    space = Space(points, np.asarray(stored["residuals"], np.float32), np.asarray(stored["measured"], bool))
    # A landmark's module is the one that holds most of its clusters.
    members = np.asarray(old["table"])[:, :-1].sum(axis=0)
    shares = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    votes = shares[np.asarray(old["clusters"])].sum(axis=1)
    labels = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
    models = fit_calibrated(space, labels, len(sizes), np.flatnonzero(stored["weights"]))
    state = state_of(profile_graph(space, models, labels, weights, DEFAULT_OFFSET, 1), labels, len(sizes))
    table = state.table * (sizes / np.maximum(state.sizes, 1))[:, None]
    return {
        "scheme": write_model(omics, models, table, weights, DEFAULT_OFFSET),
        "assessor": Assessor(models, sizes / sizes.sum()).write(omics),
    }
