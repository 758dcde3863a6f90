"""A reference as `classify` uses it: made from an object with a result, or read from a model file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .._runtime.messages import examples, logger
from ..groups.factor_model import FEWEST_MEMBERS
from ..inputs.embeddings import read_embedding
from ..inputs.names import looks_like, words
from ..inputs.places import Layout
from ..inputs.reading import RAW, Data, PerOmicName, has_features, modalities, over_samples, read_omic
from ..inputs.unscaled import before_scaling, is_z_scored, read_unscaled
from ..mapping.classifier import Classifier
from ..mapping.methods import Method, Modules, Subtypes
from ..mapping.query import fit_classifier, fit_restricted
from ..monet.model import require_placeable
from ..omics.conversion import logged_like
from ..omics.identifiers import identifier_columns
from ..omics.matching import scale_difference
from ..omics.matrix import Omic
from ..omics.normalise import SCALED_TO_TOTAL
from ..omics.stored import read_projection, write_projection
from ..panel.assay import Assay
from ..results import slots
from ..results.batch_names import with_names, without_batches
from ..results.findings import Survival
from ..results.groupings import groups_to_analyse, read_groups, took_part
from ..results.inputs import Source, inputs_table, sources_of
from ..results.monet import REP_PROJECTIONS, MonetResult
from ..results.monti import MontiResult, model_fields
from ..results.panel import Panel
from ..results.store import find, load, read
from ..weighting.scheme import SAMPLES, UNLINKED_SAMPLES

MOST_LABELS = 1000
LARGEST_RISK = 20
STORED_AS_THEY_ARE = ("key", "groups", "labels", "groupby", "coverage", "risks", "identifiers", "tissue")


@dataclass(frozen=True, kw_only=True)
class Reference:
    key: str
    method: Method
    sources: dict[str, Source]
    groups: np.ndarray  # the names of the calls
    labels: str | None = None  # the column that they are from, unless they are the method's own
    groupby: str | None = None  # the column that MONTI was trained on
    coverage: pd.DataFrame | None = None  # of MONET's modules
    merged: Mapping[str, str]  # see `Grouping.merged`
    risks: np.ndarray | None = None  # per group: its hazard ratio, if survival was tested
    tissue: Mapping[str, Any] | None = None  # of regions: their `Layout` and "n_neighbors", as in `params`
    classifier: Classifier  # of no omic, if the reference's values are gone
    identifiers: Mapping[str, pd.DataFrame] = field(
        default_factory=dict
    )  # by omic: its features' other names

    @property
    def method_name(self) -> str:
        return "panel" if isinstance(self.method, Assay) else "monti" if self.groupby else "monet"

    def spelling(self, name: str) -> pd.DataFrame:
        """An omic's features, as `respelt` takes them."""
        return self.identifiers.get(name, pd.DataFrame(index=pd.Index(self.method.expects(name)[0])))

    def read_omic(self, name: str, adata: AnnData, layer: str | None) -> Omic:
        """Values that scanpy has scaled are read as they were before, unless the reference had z-scores."""
        is_as_given = isinstance(self.method, Subtypes) or is_z_scored(self.method.projections[name])
        return (read_omic if is_as_given else read_unscaled)(name, adata, layer)

    def to_stored(self) -> dict[str, Any]:
        """Plain arrays, none of which has a row a sample."""
        method: dict[str, Any] = {
            "projections": {name: write_projection(each) for name, each in self.method.projections.items()}
        }
        if isinstance(self.method, Subtypes):
            method["monti"] = model_fields(self.method.model)
        elif isinstance(self.method, Assay):
            method = {"panel": self.method.write()}
        elif isinstance(self.method, Modules):
            model = {
                name: part
                for name, part in without_batches(self.method.model).items()
                if name not in (SAMPLES, UNLINKED_SAMPLES)
            }
            if len(model) < len(self.method.model) and self.labels is None:
                raise ValueError(
                    f"Under weighting={model['weighting']!r} a sample is weighed against the reference's "
                    f"own, which a model file does not hold. Pass labels={self.key!r} to store a classifier "
                    "of the modules."
                )
            method = {"monet": model | {REP_PROJECTIONS: dict(self.method.rep_projections)}}
        stored = {name: getattr(self, name) for name in STORED_AS_THEY_ARE}
        return (
            {name: part for name, part in stored.items() if part is not None}
            | method
            | {
                "inputs": inputs_table(self.sources),
                "merged": slots.text(self.merged.get(name, name) for name in self.groups),
                "classifier": self.classifier.write(),
                slots.VERSION: slots.FORMAT_VERSION,
            }
        )

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Reference":
        from ..monti.stored import read_model

        method = Method({name: read_projection(each) for name, each in stored.get("projections", {}).items()})
        if "monet" in stored:
            method = Modules.of(stored["monet"], stored["monet"][REP_PROJECTIONS])
        elif "panel" in stored:
            method = Assay.read(stored["panel"])
        elif fit := stored.get("monti"):
            method = Subtypes(
                method.projections, read_model(fit["model"], fit["gene_factors"], fit["omic_factors"])
            )
        return cls(
            **{name: stored[name] for name in STORED_AS_THEY_ARE if name in stored},
            method=method,
            sources=sources_of(stored["inputs"]),
            merged={
                own: label
                for own, label in zip(stored["groups"], stored["merged"], strict=True)
                if own != label
            },
            classifier=Classifier.read(stored["classifier"]),
        )


def read_result(data: Data, key: str) -> MonetResult | MontiResult | Panel:
    if not isinstance(data, MuData | AnnData):
        raise TypeError(f"The reference must be a MuData or an AnnData, not {type(data).__name__}.")
    match slots.method_of(data, key):
        case MontiResult.METHOD:
            return read(data, key, MontiResult)
        case Panel.METHOD:
            return load(data, key, Panel)
    return load(data, key, MonetResult)


def reference_of(
    data: Data, key: str, result: MonetResult | MontiResult | Panel, labels: str | None, use_rep: PerOmicName
) -> Reference:
    """Of the result under `key`. `use_rep` is the query's."""
    members = result.grouping.members if labels is None else learnable_labels(data, labels)
    sources, merged, coverage, groupby, tissue = result.sources, {}, None, None, None
    if isinstance(result, MonetResult):
        method, sources = _modules(data, result, use_rep)
        groups, column = slots.text(result.coverage.index), key
        if (tissue := Layout.from_params(result.params).to_params() or None) and labels is None:
            tissue["n_neighbors"] = result.params["n_neighbors"]
        elif tissue:  # other labels are called sample by sample, with no place among the neighbourhoods
            tissue = None
            if isinstance(method, Modules):
                method = replace(method, model={k: v for k, v in method.model.items() if k != "embedding"})
        if labels is None:
            merged = result.grouping.merged
            coverage = result.coverage if isinstance(method, Modules) else None
    else:
        method = Assay.read(result.model) if isinstance(result, Panel) else Subtypes({}, result.fitted())
        groups, column, groupby = slots.text(result.groups), result.groupby, result.groupby
    if members is not None and labels is not None:
        groups, column = slots.text(members.cat.categories), labels
    found = Reference(
        key=key,
        method=method,
        sources=sources,
        groups=groups,
        labels=labels,
        groupby=groupby,
        coverage=coverage,
        tissue=tissue,
        merged=merged,
        risks=_risks(data, column, groups, merged),
        classifier=Classifier({}, np.zeros(len(groups), np.float32)),
    )
    if isinstance(result, Panel):
        if labels is not None:
            raise ValueError(f"A panel calls only the groups that it was chosen for, in {column!r}.")
        found = replace(found, classifier=Classifier.read(result.model["classifier"]))
    elif len(groups) > 1 or type(method) is Method:
        try:
            found = _with_classifier(found, data, members, is_whole=result.grouping.is_whole)
        except ValueError as error:
            if labels is not None or type(method) is Method:
                raise ValueError(f"The labels cannot be learnt from the reference. {error}") from error
            logger.warning(
                "The reference no longer holds the values that it was fitted on, so the query is judged as "
                f"it is: no shift is removed, and a new kind of sample may get a call. {error}"
            )
    identifiers = {}
    for name, adata in omics_of(data, sources).items():
        ids = identifier_columns(var_of(adata, sources[name].layer))
        if (
            ids := ids[~ids.index.duplicated()].reindex(
                pd.unique(found.method.expects(name)[0]), fill_value=""
            )
        ).size:
            identifiers[name] = ids.rename(columns=words).rename_axis(None).astype(object)
    return replace(found, identifiers=identifiers)


def var_of(adata: AnnData, layer: str | None) -> pd.DataFrame:
    return adata.raw.var if layer == RAW and adata.raw is not None else adata.var


def learnable_labels(data: Data, column: str) -> pd.Series:
    """Without those that are too rare, or that only say that a sample has no label."""
    labels = groups_to_analyse(data, column)
    if vague := [name for name in labels.cat.categories if looks_like(name, "no label")]:
        logger.info(f"Not learnt, as no kind of sample: {examples(vague)}.")
    sizes = labels.value_counts(sort=False).drop(vague)
    if len(sizes) > min(MOST_LABELS, labels.count() / 2):
        raise ValueError(
            f"{column!r} has {len(sizes):,} values, such as {examples(sizes.index)}: too many to be labels, "
            f"which need at least {FEWEST_MEMBERS} samples each."
        )
    if len(rare := sizes.index[sizes < FEWEST_MEMBERS]):
        logger.warning(
            f"Never called, as the reference has fewer than {FEWEST_MEMBERS} of each: {examples(rare, 10)}."
        )
    if len(sizes) - len(rare) < 2:
        raise ValueError(f"{column!r} needs two labels with at least {FEWEST_MEMBERS} samples each.")
    return labels.cat.remove_categories([*rare, *vague])


def _modules(data: Data, result: MonetResult, use_rep: PerOmicName) -> tuple[Method, dict[str, Source]]:
    if result.params["axis"] != "obs":
        raise ValueError("The reference holds modules of features, which cannot take new samples.")
    if (model := result.model) is None:
        raise ValueError(
            "The reference's model, or its arrays in obsm, have been deleted. Run mm.tl.monet again."
        )
    require_placeable(model := with_names(data, model, result.batches))
    sources, omics = result.sources, omics_of(data, result.sources)
    reps = use_rep if isinstance(use_rep, Mapping) else dict.fromkeys(sources, use_rep)
    unasked = [name for name in sources if reps.get(name) in (None, "X")]
    rep_projections = {
        name: _centred(each) for name, each in model[REP_PROJECTIONS].items() if name in unasked
    }
    readable = {name: Source(sources[name].layer) for name, adata in omics.items() if has_features(adata)}
    if closed := [n for n in unasked if sources[n].use_rep and n not in rep_projections and n in readable]:
        logger.info(
            f"New samples cannot be put into the embedding of {examples(closed)}, so the groups are learnt "
            "from the reference's features. The query gets calls, but no scores or embedding."
        )
        return Method({}), readable
    projections = dict(model["projections"])
    for name, adata in omics.items():
        if name in rep_projections or sources[name].use_rep is None:
            stored = rep_projections if name in rep_projections else projections
            stored[name] = write_projection(
                before_scaling(read_projection(stored[name]), name, adata, sources[name].layer)
            )
    return Modules.of({**model, "projections": projections}, rep_projections), sources


def _centred(projection: Mapping[str, Any]) -> dict[str, Any]:
    """The embedding fixes the centre only along its loadings. In all else it is put on the means."""
    loadings, means = projection["loadings"], projection["mean"]
    along = np.linalg.lstsq(loadings.T, (projection["center"] - means) @ loadings)[0]
    return {**projection, "center": (means + along).astype(np.float32)}


def omics_of(data: Data, sources: Mapping[str, Source]) -> dict[str, AnnData]:
    """Those of the fit that are still there."""
    found = modalities(data) if isinstance(data, AnnData) or data.mod else {}
    return {name: found[name] for name in sources if name in found and found[name].n_obs}


def _with_classifier(found: Reference, data: Data, members: pd.Series | None, is_whole: bool) -> Reference:
    method, omics = found.method, {}
    for name, adata in omics_of(data, found.sources).items():
        layer, rep, _ = found.sources[name]
        if rep is not None and isinstance(method, Modules) and name not in method.rep_projections:
            omics[name] = read_embedding(data, name, adata, None, rep)
        elif layer is not None or has_features(adata):
            omics[name] = (
                read_unscaled(name, adata, layer)
                if type(method) is Method
                else _as_fitted(found, name, adata, layer)
            )
    if members is None or (lacking := found.sources.keys() - omics.keys()):
        raise ValueError(
            "Its groups are gone." if members is None else f"It has no values of {examples(sorted(lacking))}."
        )
    projections = {name: method.projection(omics[name]) for name in sorted(omics)}
    cohort = over_samples(data, {name: method.features(omics[name]) for name in projections})
    codes, n_groups = members.cat.codes.to_numpy(dtype=int), len(found.groups)
    if found.labels is None and (within := took_part(data, found.key)) is not None:
        classifier = fit_restricted(
            cohort, projections, codes, n_groups, _outer_groups(data, found.key), within
        )
    else:
        classifier = fit_classifier(cohort, projections, codes, n_groups)
    if not classifier.omics or not (is_whole or found.labels or classifier.is_known[:n_groups].all()):
        raise ValueError("Too few samples of its groups are left.")
    sizes = np.bincount(codes[codes >= 0], minlength=len(classifier.log_priors))
    for name, model in classifier.omics.items() if found.labels is None else ():
        if model.groups.distance_from_centre(sizes) > 1:
            raise ValueError(f"The values of {name!r} have changed. Run mm.tl.{found.method_name} again.")
    return replace(found, method=replace(method, projections=projections), classifier=classifier)


def _outer_groups(data: Data, key: str) -> np.ndarray:
    """As codes. A run that the user did not restrict has left out one group, of normal tissue."""
    if (column := slots.nested_column(key)) not in data.obs:
        return np.zeros(data.n_obs, int)
    return read_groups(data, column).cat.codes.to_numpy(dtype=int)


def _as_fitted(found: Reference, name: str, adata: AnnData, layer: str | None) -> Omic:
    """Analysts normalise `X` in place after a run, and often keep the counts in a layer."""
    (features, scale), omic = found.method.expects(name), found.read_omic(name, adata, layer)
    if not scale_difference(omic, features, scale):
        return omic
    for kept in (each for each in map(str, adata.layers) if looks_like(each, "counts layer")):
        if not scale_difference(counts := read_omic(name, adata, kept), features, scale):
            return counts
    # Only a preparation that scales every sample to one total gives the same from normalised values.
    if name in found.method.projections and found.method.projections[name].recipe in SCALED_TO_TOTAL:
        return logged_like(omic, scale)
    raise ValueError(f"The values of {name!r} have changed. Run mm.tl.{found.method_name} again.")


def _risks(data: Data, column: str, groups: np.ndarray, merged: Mapping[str, str]) -> np.ndarray | None:
    if (survival := find(data, Survival.key_for(column), Survival)) is None:
        return None
    terms = survival.cox[survival.cox["variable"] == column]
    ratios = dict.fromkeys(terms["reference"], 1.0) | dict(
        zip(terms["level"], terms["hazard_ratio"], strict=True)
    )
    found = np.array([ratios.get(name, ratios.get(merged.get(name), np.nan)) for name in groups])
    # A group without any event has a ratio of 0.
    return found.clip(1 / LARGEST_RISK, LARGEST_RISK)
