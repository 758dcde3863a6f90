"""The findings in plain words, and one table of the groups."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pandas as pd

from .. import get
from .._surface import slots
from ..stats.permutation import ALPHA, describe_p
from ..stats.stability import DISSOLVED, RECOVERED
from .blocks import Column, Table, count, listing, number, p_value, percent, plural, two_places
from .study import Study

MARKERS_NAMED = 4


def findings(study: Study) -> list[tuple[str, str]]:
    """Each finding as a short claim and its evidence."""
    found = [_groups(study)]
    if study.monet is not None and study.colors:
        found.append(_coverage(study))
        if not study.has("stability"):
            found.append(("Stability was not measured.", "Reruns on subsets would show which modules hold."))
    writers = {
        "stability": _stability,
        "survival": _survival,
        "clinical": _clinical,
        "markers": _markers,
        "enrichment": _enrichment,
    }
    return found + [write(study) for method, write in writers.items() if study.has(method)]


def _groups(study: Study) -> tuple[str, str]:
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
    if outside:
        evidence += (
            f" Another {outside:,} ({percent(outside / len(study.groups))}) "
            f"{'is' if outside == 1 else 'are'} in no "
            f"{study.group}{' (“lonely”)' * (study.group == 'module')}, and left out of every comparison."
        )
    if study.monet is not None:
        p_values = study.monet[slots.MODULES]["p_value"][list(study.colors)]
        if len(doubtful := p_values.index[p_values > ALPHA]):
            evidence += (
                f" {listing(doubtful)} {'is' if len(doubtful) == 1 else 'are'} not clearly apart from the "
                f"rest (p > {ALPHA}), and may be part of a continuum."
            )
    if len(sizes) == 1:
        evidence += f" With one {study.group} there is nothing to compare."
    return claim, evidence


def _coverage(study: Study) -> tuple[str, str]:
    assert study.monet is not None
    by_omics = defaultdict(list)
    for module in study.colors:
        by_omics[tuple(study.covered(module))].append(module)
    unused = [omic for omic in study.monet[slots.COVERAGE] if not any(omic in omics for omics in by_omics)]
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


def _stability(study: Study) -> tuple[str, str]:
    jaccard = get.stability(study.data, study.groupby).set_index("group")["jaccard"]
    params = study.finding("stability")[slots.PARAMS]
    stable, weak = jaccard.index[jaccard >= RECOVERED], jaccard.index[jaccard <= DISSOLVED]
    middling = jaccard.index.drop([*stable, *weak])
    verdicts = {
        "came back": stable,
        "came back only in part": middling,
        "did not hold, so treat with caution": weak,
    }
    parts = [f"{listing(modules)} {verdict}" for verdict, modules in verdicts.items() if len(modules)]
    overlap = " to ".join(dict.fromkeys(map(two_places, [jaccard.min(), jaccard.max()])))
    return (
        f"{len(stable)} of {plural(len(jaccard), 'module')} {'is' if len(stable) == 1 else 'are'} stable.",
        f"In {plural(params['n_resamples'], 'rerun')} on {percent(params['fraction'])} of the "
        f"{study.member}s, {'; '.join(parts)}. The mean overlap (Jaccard index) is {overlap}.",
    )


def _survival(study: Study) -> tuple[str, str]:
    test = get.survival(study.data, study.groupby).iloc[0]
    per_group = get.survival(study.data, study.groupby, per_group=True)
    params = study.finding("survival")[slots.PARAMS]
    differs = test["p_value"] <= ALPHA
    claim = "Survival differs" if differs else "There is no clear difference in survival"
    evidence = (
        f"Log-rank {describe_p(test)} by permutation, from {plural(int(test['n']), 'sample')} "
        f"with {plural(int(test['events']), 'event')} ({params['time']})."
    )
    clear = per_group[per_group["q_value"] <= ALPHA]
    more_events = clear["events"] > clear["expected"]
    sides = (clear["group"][more_events], "worse"), (clear["group"][~more_events], "better")
    rest = (
        "the rest"
        if len(per_group) > 2
        else listing(per_group["group"][per_group["events"] <= per_group["expected"]])
    )
    for names, how in sides[: len(per_group) - 1]:
        if len(names):
            evidence += f" {listing(names)} {'does' if len(names) == 1 else 'do'} {how} than {rest}."
    if "covariates" in params:
        verdict = "the difference remains" if differs else "there is a difference"
        evidence += (
            f" Adjusted for {listing(params['covariates'])}, "
            f"{verdict if test['cox_p_value'] <= ALPHA else 'no difference is clear'} "
            f"(Cox p = {p_value(test['cox_p_value'])})."
        )
    return f"{claim} between the {study.group}s.", evidence


def _clinical(study: Study) -> tuple[str, str]:
    tests = get.clinical(study.data, study.groupby)
    names = tests["variable"].where(tests["source"] == "obs", tests["variable"] + " mutation")
    differs, untested = tests["q_value"] <= ALPHA, tests["q_value"].isna()
    evidence = []
    if differs.any():
        strongest = tests["effect"][differs].idxmax()
        evidence.append(
            f"The link with {names[strongest]} is {tests['effect'][strongest]:.2f} on a scale of 0 to 1 "
            f"({describe_p(tests.loc[strongest])} by permutation)."
        )
    if len(others := names[~differs & ~untested]):
        evidence.append(f"No clear difference in {listing(others, 5)}.")
    if untested.any():
        evidence.append(f"Too few values to test {listing(names[untested], 5)}.")
    if not differs.any():
        return f"No tested annotation clearly differs between the {study.group}s.", " ".join(evidence)
    return f"The {study.group}s differ in {listing(names[differs], 5)}.", " ".join(evidence)


def _markers(study: Study) -> tuple[str, str]:
    raised = get.markers(study.data, study.groupby, max_q=ALPHA).query("difference > 0")
    if raised.empty:
        return f"No single feature is clearly raised in a {study.group}.", ""
    by_omic = raised.groupby("omic", observed=True)["position"].nunique()
    bare = [group for group in study.colors if group not in set(raised["group"])]
    counts = (f"{plural(n, 'feature')} of {omic}" for omic, n in by_omic.items())
    evidence = f"Raised in at least one: {listing(counts)}."
    if not bare:
        return f"Every {study.group} has markers.", f"{evidence} The strongest are in the table below."
    return (
        f"{len(study.colors) - len(bare)} of {plural(len(study.colors), study.group)} have markers.",
        f"{evidence} None is raised in {listing(bare)}.",
    )


def _enrichment(study: Study) -> tuple[str, str]:
    table = get.enrichment(study.data, study.groupby, max_q=ALPHA)
    best = table.sort_values("p_value").drop_duplicates("group")
    if best.empty:
        return f"No gene set is over-represented in a {study.group}.", ""
    strongest = (f"{row.gene_set} in {row.group}" for row in best.itertuples())
    return (
        f"Gene sets stand out in {plural(len(best), study.group)}.",
        f"The strongest: {listing(strongest, 4)}.",
    )


def overview(study: Study) -> Table:
    """A row for each group, with what is known about it."""
    table = pd.DataFrame({"size": study.groups.value_counts(sort=False)})
    columns = [Column(study.group.capitalize(), "group"), Column("Size", "size", count)]
    caption = ""

    def add(heading: str, values: pd.Series, write: Callable[[Any], str] | None = None) -> None:
        name = str(len(columns))
        table[name] = values.reindex(list(table.index)).to_numpy()
        columns.append(Column(heading, name, write))

    if len({tuple(study.covered(module)) for module in study.colors}) > 1:
        add("Omics", pd.Series({module: ", ".join(study.covered(module)) for module in study.colors}))
    if study.has("stability"):
        add("Stability", get.stability(study.data, study.groupby).set_index("group")["jaccard"], two_places)
        caption += "Stability runs from 0 to 1. "
    if study.has("clinical"):
        overall = get.clinical(study.data, study.groupby)
        differing = overall.loc[overall["q_value"] <= ALPHA, ["variable", "source"]].drop_duplicates()
        tests = get.clinical(study.data, study.groupby, per_group=True).merge(differing)
        clear = tests[tests["q_value"] <= ALPHA].sort_values("p_asymptotic").groupby("group").head(2)
        if len(clear):
            add(
                "Stands out in",
                pd.Series(map(describe_trait, clear.itertuples()), clear["group"])
                .groupby(level=0)
                .agg("; ".join),
            )
    if study.has("markers"):
        best = get.markers(study.data, study.groupby, max_q=ALPHA, n_top=MARKERS_NAMED)
        for omic, rows in best.groupby("omic", observed=True):
            add(
                f"Raised in {omic}",
                rows["feature"].astype(str).groupby(rows["group"].astype(str)).agg(", ".join),
            )
        caption += "Markers are the features that are highest against the rest, strongest first."
    return Table(caption, columns, table.reset_index(names="group"), study.colors)


def describe_trait(test: Any) -> str:
    if test.test == "Kruskal-Wallis":
        return f"{test.variable}: median {number(test.in_group)} against {number(test.in_rest)}"
    label = f"{test.variable}: {test.level}" if test.source == "obs" else f"{test.variable} mutation"
    return f"{label} ({percent(test.in_group)} of {test.n:,}, against {percent(test.in_rest)})"
