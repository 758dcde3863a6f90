"""From the search's labels to the finished result: filtered, numbered by size, and scored."""

from dataclasses import replace
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._runtime.sampling import draw_evenly
from ..groups.discriminant import fit_calibrated
from ..omics.space import Space
from ..omics.tissue import Tissue
from ..search.state import LONELY, State, renumbered, sums_to_modules
from ..weighting.adaptive import Adaptive
from ..weighting.landmarks import MOST_LANDMARKS
from ..weighting.regions import Regions
from ..weighting.scheme import Scheme
from .embedding import embed, fit_embedding
from .evidence import MOST_COUNTED, Assessor, ModuleEvidence, SampleEvidence
from .placement import Placement, module_names


class Summary(NamedTuple):
    placement: Placement
    coverage: pd.DataFrame
    scores: pd.DataFrame
    modules: pd.DataFrame
    evidence: ModuleEvidence | None  # under the adaptive weighting
    model: dict[str, Any]  # what placing new samples takes, beside the chain
    n_dropped: int


def summarise(
    scheme: Scheme, state: State, omics: list[str], nodes: np.ndarray, rng: np.random.Generator
) -> Summary:
    """`state` is in the graph's order; `nodes` gives each sample's place there."""
    graph = scheme.graph
    state = renumbered(state, _by_falling_size(state.labels))
    p_values, keep = scheme.judge(state, rng) if len(state.sizes) else (np.empty(0), np.empty(0, bool))
    state = renumbered(state, np.flatnonzero(keep))
    labels, names = state.labels, pd.Index(module_names(len(state.sizes)), dtype=object)
    sums = sums_to_modules(graph, state.table, nodes, labels[nodes], len(names), np.float32)
    covers = state.weights > graph.tolerance
    counts = np.array(
        [np.bincount(labels[has & (labels != LONELY)], minlength=len(names)) for has in graph.measured.T]
    )
    mean_weights = state.weights / np.where(counts > 1, counts * (counts - 1) / 2, np.nan)
    placement = Placement(omics, covers, graph.measured[nodes], sums, labels[nodes])
    table = {"size": state.sizes, "weight": (state.weights * covers).sum(axis=0), "p_value": p_values[keep]}
    model, of_modules = scheme.freeze(state, nodes) if len(names) else {"scheme": {}}, None
    model |= {"omics": np.array(omics, dtype=object), "covers": covers}
    if isinstance(scheme, Adaptive) and len(names):
        assessor, of_modules, of_samples = _assess(scheme, placement, nodes)
        placement = replace(placement, evidence=of_samples)
        model["assessor"] = assessor.write(omics)
        table |= {
            "p_value": of_modules.p_gap,
            "separation": of_modules.separation,
            "p_confirmed": of_modules.p_confirmed,
            "branch": _branches(scheme.branches, labels, len(names)),
        }
    if isinstance(scheme, Adaptive) and scheme.weights.any():
        model["embedding"] = _fit_embedding(scheme)
        placement = replace(placement, embedding=embed(model["embedding"], scheme.space, nodes))
    columns = pd.Index(omics, dtype=object)
    coverage, scores = (pd.DataFrame(values.T, names, columns) for values in (covers, mean_weights))
    return Summary(
        placement, coverage, scores, pd.DataFrame(table, names), of_modules, model, int((~keep).sum())
    )


def _assess(
    scheme: Adaptive, placement: Placement, nodes: np.ndarray
) -> tuple[Assessor, ModuleEvidence, SampleEvidence]:
    samples, count = np.argsort(nodes), placement.covers.shape[1]
    labels, own = placement.labels[samples], np.full(len(nodes), LONELY)
    # On a tissue an omic is judged by samples' own values, since neighbours' means share their noise.
    whole, landmarks = scheme.own if isinstance(scheme, Regions) else scheme.space, scheme.landmarks
    # Lonely samples count with their nearest module: those between two would leave a false gap.
    own[landmarks] = placement.nearest[samples[landmarks]]
    own[landmarks[_are_swapped(whole[landmarks], labels[landmarks], count, scheme.used)]] = LONELY
    fitted = np.flatnonzero(own != LONELY)
    space, sizes = whole[fitted], np.bincount(labels[labels != LONELY])
    assessor = Assessor(fit_calibrated(space, own[fitted], count, scheme.used), sizes / sizes.sum())
    assessor = assessor.with_fitted_shares(whole, labels, own)
    some = slice(None, None, 1 + len(fitted) // (2 * MOST_COUNTED))
    assessor = assessor.with_fitted_overlaps(space[some], own[fitted[some]])
    of_samples = assessor.assess_samples(whole, labels, own, scheme.settings.n_jobs)
    of_modules = assessor.assess_modules(space, own[fitted])
    if isinstance(scheme, Regions):
        of_modules = with_gaps_of_regions(of_modules, scheme.space, scheme.tissue, labels, scheme.used)
        of_samples = of_samples._replace(probability=np.where(labels == LONELY, np.nan, scheme.probability))
    in_order = SampleEvidence(*(values[nodes] for values in of_samples))
    return assessor, of_modules, in_order


def _are_swapped(space: Space, labels: np.ndarray, count: int, used: np.ndarray) -> np.ndarray:
    """The lonely samples whose omics conflict. As members they would blunt the evidence that shows it."""
    is_swapped = labels == LONELY
    if is_swapped.any():
        members = Assessor(fit_calibrated(space, labels, count, used), np.full(count, 1 / count))
        lonely = labels[is_swapped]
        is_swapped[labels == LONELY] = members.assess_samples(space[is_swapped], lonely, lonely, 1).conflicts
    return is_swapped


def with_gaps_of_regions(
    own: ModuleEvidence, space: Space, tissue: Tissue, labels: np.ndarray, used: np.ndarray
) -> ModuleEvidence:
    """Single samples of two regions may well overlap. A gap lies between their neighbourhoods, in `space`."""
    apart, count = tissue.apart(np.flatnonzero(labels != LONELY)), len(own.gaps)
    apart = apart[draw_evenly(labels[apart], 2 * MOST_COUNTED)]
    assessor = Assessor(fit_calibrated(space[apart], labels[apart], count, used), np.ones(count))
    return assessor.assess_modules(space[apart], labels[apart])._replace(aucs=own.aucs)


def _branches(branches: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Each module's place in the tree, which is most of its members', with forks numbered as they are met."""
    known = (branches != "") & (labels != LONELY)
    branches, labels = branches[known], labels[known]
    commonest = {module: mode(branches[labels == module]) for module in np.unique(labels)}
    # A module of its own, such as a rare type, hangs from the root, and two of one branch from its end.
    paths = [(*commonest.get(module, f"-{module}").split("."), module) for module in range(count)]
    return np.array([_numbered(path, paths) for path in paths], dtype=object)


def _numbered(path: tuple, paths: list[tuple]) -> str:
    forks = (
        list(dict.fromkeys(each[at] for each in paths if each[:at] == path[:at])) for at in range(len(path))
    )
    return ".".join(
        str(fork.index(step) + 1) for step, fork in zip(path, forks, strict=True) if len(fork) > 1
    )


def _fit_embedding(scheme: Adaptive) -> dict[str, Any]:
    """Of the omics that were used; of all if none was, so that data without groups can still be drawn."""
    is_used = np.isin(np.arange(len(scheme.weights)), scheme.used) | (not len(scheme.used))
    measured = np.flatnonzero(scheme.space.measured.any(axis=1))
    drawn = measured[draw_evenly(scheme.clusters[measured], MOST_LANDMARKS)]
    return fit_embedding(scheme.space[drawn], scheme.weights * is_used)


def _by_falling_size(labels: np.ndarray) -> np.ndarray:
    modules, first, sizes = np.unique(labels[labels != LONELY], return_index=True, return_counts=True)
    return modules[np.lexsort((first, -sizes))]
