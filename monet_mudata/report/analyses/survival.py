"""Whether survival differs between the groups."""

from collections.abc import Iterator

from ... import get, pl, results, tl
from ...stats.numerals import ALPHA, describe_p, number, p_value
from ..analysis import Analysis, Claim
from ..blocks import (
    P_VALUE,
    PERMUTATION_P,
    Q_VALUE,
    Block,
    Column,
    Table,
    count,
    figure,
    listing,
    plural,
    with_p,
)
from ..study import Study

METHODS = (
    "Survival was compared by the log-rank test, with p-values from permutations of the labels, since the"
    " usual approximation overstates significance in small groups. The Cox model uses Efron's rule for "
    "ties, and its p-values are asymptotic. Proportional hazards were checked by Grambsch and Therneau's "
    "score test, on the Kaplan-Meier scale of time."
)
MOST_PAIRS = 60


def _run(study: Study) -> None:
    asked = study.request
    if study.is_comparable and asked.time is not None and asked.event is not None:
        tl.survival(
            study.data,
            study.groupby,
            time=asked.time,
            event=asked.event,
            event_value=asked.event_value,
            covariates=asked.covariates,
            strata=asked.strata,
            interaction=asked.interaction,
            max_time=asked.max_time,
            categorical=asked.categorical,
            sample_key=asked.sample_key,
            rng=asked.seed,
        )


def _unit(study: Study) -> str:
    return "donor" if study.read(results.Survival).params.get("sample_key") else "sample"


def _design(study: Study) -> str:
    params = study.read(results.Survival).params
    end = f", up to {params['max_time']:g}" if "max_time" in params else ""
    return end + (f", within strata of {listing(params['strata'])}" if "strata" in params else "")


def _drifting(study: Study) -> list[str]:
    """The variables whose hazards are not proportional, if the test of all together says that any are."""
    checks = study.read(results.Survival).proportional_hazards
    if checks is None or not checks["p_value"].iloc[-1] <= ALPHA:
        return []
    names = checks["variable"][:-1][checks["p_value"][:-1] <= ALPHA]
    return [f"the {study.group}s" if name == study.groupby else name for name in names]


def _claim(study: Study) -> Claim:
    test = get.survival(study.data, study.groupby).iloc[0]
    per_group = get.survival(study.data, study.groupby, per_group=True)
    params = study.read(results.Survival).params
    differs = test["p_value"] <= ALPHA
    claim = "Survival differs" if differs else "There is no clear difference in survival"
    evidence = (
        f"Log-rank {describe_p(test)} by permutation, from {plural(int(test['n']), _unit(study))} "
        f"with {plural(int(test['events']), 'event')} ({params['time']}{_design(study)})."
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
    if "covariates" in params and "c_index" in test:
        gain = f"from {test['c_index_covariates']:.2f} to {test['c_index']:.2f}"
        evidence += f" In these same samples, the {study.group}s take the C-index {gain}."
    if "interaction" in params:
        verdict = "differs" if test["interaction_p_value"] <= ALPHA else "does not clearly differ"
        evidence += (
            f" The effect of {params['interaction']} {verdict} between the {study.group}s "
            f"(p = {p_value(test['interaction_p_value'])})."
        )
    if len(drifting := _drifting(study)):
        evidence += f" The hazard ratios of {listing(drifting)} change with time, so they are averages."
    return f"{claim} between the {study.group}s.", evidence


def _blocks(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    caption = "Kaplan-Meier curves. A band is a 95% interval; a tick ends a follow-up without an event."
    yield figure(caption, pl.survival, *of)
    columns = [
        Column(study.group.capitalize(), "group"),
        Column(f"{_unit(study).capitalize()}s", "n", count),
        Column("Events", "events", count),
        Column("Expected", "expected", number),
        Column("Median time", "median", number),
        PERMUTATION_P,
        Q_VALUE,
    ]
    caption = f"Each {study.group} against the rest. There is no median if the curve stays above one half."
    yield Table(caption, columns, with_p(get.survival(*of, per_group=True)), study.colors)
    result = study.read(results.Survival)
    if result.pairs is not None and len(result.pairs) > 1:
        pairs = with_p(result.pairs.sort_values(["p_value", "p_asymptotic"]).head(MOST_PAIRS))
        cut = f": the clearest {MOST_PAIRS} of {len(result.pairs):,}" * (len(pairs) < len(result.pairs))
        columns = [columns[0], Column("Against", "versus"), *columns[1:3], PERMUTATION_P, Q_VALUE]
        yield Table(f"Each pair of {study.group}s alone{cut}", columns, pairs, study.colors, len(pairs) > 10)

    test = result.overall.iloc[0]
    yield figure(
        f"Cox model of {count(test['cox_n'])} {_unit(study)}s with {count(test['cox_events'])} events. "
        "At a hazard ratio above 1, events come sooner. "
        f"Likelihood-ratio test of the {study.group}s: p = {p_value(test['cox_p_value'])}.",
        pl.forest,
        *of,
    )
    if result.interaction is not None:
        ratios = {"Hazard ratio": "hazard_ratio", "95% from": "low", "to": "high"}
        columns = [columns[0], Column("Level", "level"), Column("Against", "reference")]
        columns += [*(Column(*each, number) for each in ratios.items()), P_VALUE]
        yield Table(
            f"The effect of {result.params['interaction']} in each {study.group}",
            columns,
            result.interaction,
            study.colors,
        )
    if (checks := result.proportional_hazards) is not None:
        names = {study.groupby: study.group.capitalize(), "": "All together"}
        yield Table(
            "Proportional hazards: a small p says that the hazard ratios change with time",
            [
                Column("Variable", "variable"),
                Column("Chi-square", "statistic", number),
                Column("df", "df", count),
                P_VALUE,
            ],
            checks.assign(variable=checks["variable"].replace(names)),
            folded=not _drifting(study),
        )


ANALYSIS = Analysis(
    title="Survival",
    run=_run,
    keys=lambda study: study.keys(results.Survival),
    claims=lambda study: [_claim(study)],
    blocks=_blocks,
    methods=lambda study: [METHODS],
    has_q_values=True,
)
