"""The groups themselves and, if MONET found them, the omics that they rest on."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from ... import pl, results
from ...inputs.confounders import describe_confounding
from ...inputs.reading import modalities
from ...monet.options import CUSTOM, IGNORED
from ...omics.normalise import RECIPES
from ...results import slots
from ...results.monet import describe_verdicts
from ...stats.numerals import ALPHA
from ..analysis import Analysis, Claim, Summary
from ..blocks import P_VALUE, Block, Column, Table, count, figure, listing, number, percent, plural
from ..study import Study

WEIGHTINGS = {
    "adaptive": "by how alike their probabilities of some clusters are, from that omic alone; the "
    "clusters were found over all omics (monet-mudata's adaptive weighting, which is not the paper's)",
    "consensus": "by how often NEMO clusters the two together in subsamples (the paper's consensus "
    "weighting)",
    "gmm": "by the log odds of a Gaussian mixture over correlations",
}
MONET_PAPER = (
    "Rappoport N, Safra R, Shamir R (2020). MONET: Multi-omic module discovery by omic selection. PLoS "
    "Computational Biology 16:e1008182."
)


def _claims(study: Study) -> Iterator[Claim]:
    yield _groups(study)
    yield from describe_verdicts(study.monet) if study.monet else ()
    yield from describe_confounding(study.monet.confounding) if study.monet else ()
    if study.monet is not None and study.colors:
        yield _coverage(study)


def _groups(study: Study) -> Claim:
    sizes, outside = study.groups.value_counts(), int(study.groups.isna().sum())
    everyone = plural(len(study.groups), study.member)
    if sizes.empty:
        return (
            f"No {study.group}s were found among the {everyone}.",
            "No set of them is similar enough to stand apart, so there is nothing to compare.",
        )
    if study.monet is None:
        claim = f"“{study.groupby}” divides the {everyone} into {plural(len(sizes), study.group)}."
    else:
        claim = f"MONET found {plural(len(sizes), 'module')} among the {everyone}."
    span = (" and " if len(sizes) == 2 else " to ").join(map(count, sorted({sizes.min(), sizes.max()})))
    evidence = f"{'It holds' if len(sizes) == 1 else 'They hold'} {span} {study.member}s."
    if outside and slots.method_of(study.data, study.groupby) != "classify":
        evidence += (
            f" Another {outside:,} ({percent(outside / len(study.groups))}) "
            f"{'is' if outside == 1 else 'are'} in no "
            f"{study.group}{' (“lonely”)' * (study.group == 'module')}, and left out of every comparison."
        )
    if study.monet is not None and "verdict" not in study.monet.modules:
        p_values = study.monet.modules["p_value"][list(study.colors)]
        if len(doubtful := p_values.index[p_values > ALPHA]):
            evidence += (
                f" {listing(doubtful)} {'is' if len(doubtful) == 1 else 'are'} not clearly apart from the "
                f"rest (p > {ALPHA}), and may be part of a continuum."
            )
    if len(sizes) == 1:
        evidence += f" With one {study.group} there is nothing to compare."
    return claim, evidence


def _coverage(study: Study) -> Claim:
    assert study.monet is not None
    by_omics = defaultdict(list)
    for module in study.colors:
        by_omics[tuple(study.covered(module))].append(module)
    unused = [omic for omic in study.monet.coverage if not any(omic in omics for omics in by_omics)]
    rest = f" No module rests on {listing(unused)}." if unused else ""
    if len(by_omics) == 1:
        return (
            f"Every module rests on {listing(next(iter(by_omics)))}.",
            f"A module rests on, or covers, the omics in which its members are alike.{rest}",
        )
    common_first = sorted(by_omics.items(), key=lambda item: -len(item[1]))
    parts = [f"{listing(modules)} on {listing(omics)}" for omics, modules in common_first[:5]]
    others = "; the others on other combinations" if len(by_omics) > 5 else ""
    return "The modules rest on different omics:", f"{'; '.join(parts)}{others}.{rest}"


def _summary(study: Study) -> Iterator[Summary]:
    yield Summary("Size", study.groups.value_counts(sort=False), count)
    omics = pd.Series({module: ", ".join(study.covered(module)) for module in study.colors})
    if omics.nunique() > 1:
        yield Summary("Omics", omics)


def _blocks(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    is_joint = slots.embedding(study.groupby) in study.data.obsm and len(modalities(study.data)) > 1
    yield figure(
        f"{'All omics on one' if is_joint else 'Each omic on a'} plane: a dot is a {study.member}, and "
        "similar ones lie close together. The sizes of islands and the distances between them mean little.",
        pl.embedding,
        *of,
        basis=slots.embedding(study.groupby) if is_joint else None,
        legend=False,
        key_of=study.legend,
    )
    if study.monet is None or not study.colors:
        return
    yield figure(
        f"The omics that each module covers. An edge weight is positive if two {study.member}s are alike in "
        "an omic, and a module covers the omics where its mean weight is positive.",
        pl.coverage,
        *of,
    )
    if not study.is_crowded:
        yield from _single_members(study)
    modules = study.monet.modules.reset_index(names="group")
    columns = [
        Column("Module", "group"),
        Column("Size", "size", count),
        Column("Weight", "weight", number),
        P_VALUE,
    ]
    yield Table("Module weights and p-values", columns, modules, study.colors, folded=True)


def _single_members(study: Study) -> Iterator[Block]:
    assert study.monet is not None
    of = study.data, study.groupby
    yield figure(
        f"How strongly each {study.member} belongs to its module, by omic. Boxes are filled where the module "
        "covers the omic, and whiskers span the middle 90%.",
        pl.scores,
        *of,
    )
    if study.monet.params["weighting"] != CUSTOM:  # a function's weights cannot be rebuilt
        yield figure(
            f"The edge weights between {study.member}s, sorted by module: red pairs are alike, blue pairs "
            "are not. A module is outlined where it covers the omic. Large modules are thinned to fit.",
            pl.graph,
            *of,
            max_samples=250,  # a pixel each
        )


def _methods(study: Study) -> Iterator[Block]:
    if study.monet is None:
        yield (
            f"The groups are those of the column “{study.groupby}”. The tests follow Rappoport et al. (2020)."
        )
    else:
        weighting = str(study.monet.params["weighting"])
        weighted = WEIGHTINGS.get(weighting, "by weights that the analyst supplied")
        if weighting == "adaptive" and study.monet.aucs is None and study.colors:
            weighted = "by how often the two share a cluster (the adaptive weighting of monet-mudata 0.1.0)"
        yield (
            "Modules were found by MONET (Rappoport et al. 2020). In each omic, every pair of "
            f"{study.member}s is weighted {weighted}. MONET then looks for disjoint modules, each with its "
            f"own omics, whose total weight is greatest. A {study.member} that adds weight to no module is "
            "lonely."
        )
    yield _omics(study)


def _omics(study: Study) -> Table:
    omics = modalities(study.data)
    table = pd.DataFrame(
        [(name, *adata.shape) for name, adata in omics.items()], columns=["omic", "n", "features"]
    )
    columns = [Column("Omic", "omic"), Column("Samples", "n", count), Column("Features", "features", count)]
    if study.monet is not None:
        table["recipe"] = [_preparation(name, study.monet) for name in omics]
        columns.append(Column("Prepared for MONET", "recipe"))
    return Table("", columns, table)


def _preparation(omic: str, run: results.MonetResult) -> str:
    if (source := run.sources.get(omic)) is None:
        return "not used"
    if source.preprocessing is None:
        return "precomputed weights"
    treatment = ", ".join(filter(None, [source.use_rep or source.layer, RECIPES[source.preprocessing]]))
    removed = run.design.removed(omic)
    treatment += f", without the effect of {listing(removed)}" if removed else ""
    return treatment + (f"; {IGNORED}" if omic in run.params.get("ignored", ()) else "")


ANALYSIS = Analysis(
    title="{Group}s",
    keys=lambda study: [study.groupby] if study.monet else [],
    is_always_shown=True,
    claims=_claims,
    summary=_summary,
    blocks=_blocks,
    methods=_methods,
    reference=MONET_PAPER,
)
