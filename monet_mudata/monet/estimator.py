"""`Monet`, the scikit-learn style estimator."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from .._runtime.parallel import one_blas_thread
from .._runtime.seeds import Seed, as_seed
from ..correction.chain import Chain
from ..correction.mixing import measure_mixing
from ..correction.smoothing import tissue_of
from ..omics.cohort import Cohort, cohort_from_matrices
from ..omics.space import View
from ..weighting.adaptive import Adaptive
from ..weighting.dense import require_room_for_pairs
from ..weighting.given import precomputed_views, weighed_by
from ..weighting.regions import Regions
from ..weighting.scheme import Scheme, Settings
from .model import place, require_placeable
from .options import Weighting, check_options, scheme_named, weighting_name
from .placement import Placement
from .summary import summarise


class Monet(ClusterMixin, BaseEstimator):
    """Find modules of samples, each on its own subset of the omics.

    The data is a mapping of omic name to a samples x features matrix. DataFrames are matched by
    their index, and other matrices by position. The parameters are those of
    :func:`monet_mudata.tl.monet`; with ``weighting="precomputed"`` each matrix is a graph.

    Attributes
    ----------
    samples_ : pandas.Index
        The union of the omics' samples.
    labels_ : numpy.ndarray
        Each sample's module, from 0 by falling size; -1 if lonely.
    placement_ : Placement
        The labels with each sample's summed weight to each module, per omic. Under the adaptive
        weighting its ``evidence`` has each sample's probability, calls by omic, and conflict.
    coverage_, scores_ : pandas.DataFrame
        Modules x omics: whether the module covers the omic, and its mean edge weight there.
    modules_ : pandas.DataFrame
        Size, weight and p-value; under the adaptive weighting also separation, confirmation and branch.
    aucs_ : dict
        By omic, modules x modules: how well it tells two apart, or on the diagonal one from the rest.
        Empty unless the weighting is adaptive.
    clusters_ : numpy.ndarray or None
        The cluster in which the adaptive weighting fitted each sample; -1 if in none.
    objective_ : float
        The total weight of the modules, each pair counted once.
    preprocessing_ : dict
        The preprocessing of each omic.
    ignored_ : list of str
        The omics that were not used, as they show no structure or agree with no other.
    model_ : dict
        Plain arrays: all that `predict` needs.
    """

    def __init__(
        self,
        *,
        weighting: Weighting = "adaptive",
        n_modules: int | None = None,
        resolution: float = 1.0,
        min_size: int | None = None,
        n_restarts: int = 15,
        n_neighbors: int | None = None,
        offset: float | None = None,
        omic_weights: float | Mapping[str, float] | None = None,
        preprocessing: str | Mapping[str, str | None] | None = None,
        rng: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.weighting = weighting
        self.n_modules = n_modules
        self.resolution = resolution
        self.min_size = min_size
        self.n_restarts = n_restarts
        self.n_neighbors = n_neighbors
        self.offset = offset
        self.omic_weights = omic_weights
        self.preprocessing = preprocessing
        self.rng = rng
        self.n_jobs = n_jobs

    def fit(self, X: Mapping[str, Any] | Cohort, y: None = None, *, init: np.ndarray | None = None) -> Self:
        """Find the modules. `init` gives labels to start from, with -1 for none."""
        # The work is spread over threads in pieces; BLAS's own threads would only contend with them.
        with one_blas_thread:
            return self._fit(cohort_from_matrices(X), init)

    def _fit(self, cohort: Cohort, init: np.ndarray | None) -> Self:
        seed = as_seed(self.rng)
        views, settings, order, chain = self.prepare(cohort, init)
        scheme, rng = self._scheme(views, settings, seed), np.random.default_rng([seed, 1])
        # The scheme has its own copy, and two would set the peak of memory.
        views = [view.own or view for view in views if view.name in chain.uncorrected]
        nodes = np.argsort(order)
        found = summarise(scheme, scheme.search(rng), sorted(cohort.omics), nodes, rng)
        columns = list(cohort.omics)
        self.samples_, self.placement_, self.labels_ = cohort.samples, found.placement, found.placement.labels
        self.coverage_ = found.coverage[columns]
        self.scores_ = found.scores[columns]
        self.modules_ = found.modules
        self.objective_ = float(found.modules["weight"].sum())
        self.preprocessing_ = {name: projection.recipe for name, projection in chain.projections.items()}
        self.ignored_, self.min_size_, self.seed_ = list(scheme.ignored), settings.min_size, seed
        self.model_ = {"weighting": weighting_name(self.weighting), **chain.write(), **found.model}
        self.evidence_ = found.evidence
        self.mixing_ = measure_mixing(chain.uncorrected, views, self.labels_[order])
        self.aucs_ = (
            {} if found.evidence is None else dict(zip(sorted(columns), found.evidence.aucs, strict=True))
        )
        self.n_neighbors_ = settings.tissue.size if settings.tissue else None
        self.clusters_ = scheme.clusters[nodes] if isinstance(scheme, Adaptive) else None
        if self.n_modules not in (None, len(found.modules)):
            warnings.warn(self._why_not_as_many(found.n_dropped), stacklevel=3)
        return self

    def predict(self, X: Mapping[str, Any] | Cohort) -> np.ndarray:
        """Each new sample's module of greatest gain, or -1 if no gain is positive."""
        return self.place(X).labels

    def place(self, X: Mapping[str, Any] | Cohort) -> Placement:
        """`predict` with the scores behind it."""
        check_is_fitted(self)
        cohort = cohort_from_matrices(X)
        require_placeable(self.model_)
        views = Chain.read(self.model_).transform(cohort, self.n_jobs)
        return place(self.model_, views, len(cohort.samples), self.n_jobs)

    def embed(self, X: Mapping[str, Any] | Cohort) -> dict[str, pd.DataFrame]:
        """Each omic's measured samples in the components that the adaptive weighting works on."""
        cohort = cohort_from_matrices(X)
        order = cohort.order
        _, views = Chain.fit(cohort, np.argsort(order), self.preprocessing, True, self.n_jobs)
        found = {
            view.name: pd.DataFrame(view.values, cohort.samples[order[view.positions]]) for view in views
        }
        return {name: found[name] for name in cohort.omics}

    def weigh(self, X: Mapping[str, Any] | Cohort) -> tuple[Scheme, np.ndarray]:
        """The weighting that `fit` searches, and which sample each of its nodes is."""
        views, settings, order, _ = self.prepare(cohort_from_matrices(X))
        return self._scheme(views, settings, as_seed(self.rng)), order

    def _scheme(self, views: list[View], settings: Settings, seed: int) -> Scheme:
        scheme = Regions if settings.tissue else scheme_named(self.weighting)
        return scheme(views, settings, np.random.default_rng([seed, 0]))

    def prepare(
        self, cohort: Cohort, init: np.ndarray | None = None
    ) -> tuple[list[View], Settings, np.ndarray, Chain]:
        """What a weighting starts from, which sample each node is, and the fitted chain."""
        scheme_type = scheme_named(self.weighting)
        order = cohort.order
        start = None if init is None else np.asarray(init, dtype=np.int64)[order]
        settings = check_options(self.get_params(), cohort, start)
        cohort.require_overlap()
        if not scheme_type.needs_components:
            require_room_for_pairs(len(cohort.samples), len(cohort.omics))
        nodes = np.argsort(order)
        if self.weighting == "precomputed":
            return precomputed_views(cohort, nodes), settings, order, Chain({}, {})
        chain, views = Chain.fit(cohort, nodes, self.preprocessing, scheme_type.needs_components, self.n_jobs)
        if callable(self.weighting):
            views = [weighed_by(self.weighting, view) if view.values.size else view for view in views]
        if tissue := tissue_of(cohort, nodes, self.n_jobs):
            chain, views = chain.smoothed(views, tissue, self.n_neighbors and int(self.n_neighbors))
            settings = replace(settings, tissue=tissue._replace(size=chain.smoothing.size))  # type: ignore[union-attr]
        return views, settings, order, chain

    def _why_not_as_many(self, n_dropped: int) -> str:
        if len(self.ignored_) == self.coverage_.shape[1]:
            reason = "no omic shows any structure"
        elif n_dropped:
            reason = f"{n_dropped} more failed the significance filter or the minimum size"
        else:
            reason = f"no other set of at least min_size={self.min_size_} samples holds together in any omic"
        return f"Found {len(self.modules_)} modules, not the {self.n_modules} asked for: {reason}."
