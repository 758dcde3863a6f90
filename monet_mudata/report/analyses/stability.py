"""Whether the modules return when samples or omics are taken away."""

from collections.abc import Iterator

from ... import get, pl, results, tl
from ...stats.stability import DISSOLVED, NO_PROOF, RECOVERED, beside_copy
from ..analysis import Analysis, Claim, Summary
from ..blocks import Block, Column, Table, count, figure, listing, percent, plural, two_places
from ..study import Study

QUICK_SAMPLES = 1000
QUICK_RESAMPLES = 10
METHODS: dict[type[results.Record], str] = {
    results.Stability: (
        "For stability, MONET was rerun with the same options on random subsets, and each module was matched "
        "to the rerun's module with the highest Jaccard index. A copy without groups is made by a random "
        "rotation of the samples that have the same omics, which keeps the covariances."
    ),
    results.CrossValidation: (
        "In cross-validation, MONET was rerun without each fold, which was then classified. Agreement is the "
        "adjusted Rand index, with each lonely sample a cluster of its own."
    ),
    results.OmicDropping: (
        "In the omic-dropping experiment, MONET was rerun after random samples lost an omic."
    ),
}


def _jaccard(value: float) -> str:
    return two_places(value, RECOVERED, DISSOLVED)


def _run(study: Study) -> None:
    asked, n_resamples = study.request, study.request.n_resamples
    is_adaptive = study.monet is not None and study.monet.params["weighting"] == "adaptive"
    if (
        n_resamples is None
        and not study.has(results.Stability)
        and is_adaptive
        and len(study.groups) <= QUICK_SAMPLES
    ):
        n_resamples = QUICK_RESAMPLES
    if n_resamples and study.colors:
        tl.stability(study.data, study.groupby, n_resamples=n_resamples, rng=asked.seed, n_jobs=asked.n_jobs)


def _claims(study: Study) -> Iterator[Claim]:
    if study.has(results.Stability):
        yield _claim(study)
    elif study.monet is not None and study.colors:
        yield "Stability was not measured.", "Reruns on subsets would show which modules return."


def _claim(study: Study) -> Claim:
    table, params = get.stability(study.data, study.groupby), study.read(results.Stability).params
    n_back, weak = (table["jaccard"] >= RECOVERED).sum(), table["group"][table["jaccard"] <= DISSOLVED]
    null = table.reindex(columns=["null_jaccard"])["null_jaccard"].dropna()
    beside = f", and {(null >= RECOVERED).sum()} of {len(null)} in a copy without groups" * bool(len(null))
    return (
        f"{n_back} of {plural(len(table), 'module')} came back in reruns{beside}.",
        f"MONET had {plural(params['n_resamples'], 'rerun')} on {percent(params['fraction'])} of the "
        f"{study.member}s."
        + f" {listing(weak)} did not hold, so treat with caution." * bool(len(weak))
        + f" {beside_copy(table)} {NO_PROOF}",
    )


def _summary(study: Study) -> Iterator[Summary]:
    if study.has(results.Stability):
        table = get.stability(study.data, study.groupby).set_index("group")
        note = "Stability runs from 0 to 1, and can be high without any groups."
        for heading, name in {"Stability": "jaccard", "Without groups": "null_jaccard"}.items():
            if name in table and table[name].count():
                yield Summary(heading, table[name], _jaccard, note)


def _blocks(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    if study.has(results.Stability):
        yield figure(
            "MONET rerun on random subsets. The Jaccard index is a module's overlap with its best match in a "
            f"rerun; a mean of {RECOVERED} (dashed) or more counts as coming back. The copy's modules are "
            "matched with the real ones by rank in size.",
            pl.stability,
            *of,
            key=results.Stability.key_for(study.groupby),
        )
        columns = [
            Column("Module", "group"),
            Column("Mean Jaccard", "jaccard", _jaccard),
            Column("Without groups", "null_jaccard", _jaccard),
            Column("Lowest", "jaccard_min", _jaccard),
            Column("Recovered", "recovered", percent),
            Column("Dissolved", "dissolved", percent),
            Column("Best AUC", "auc", two_places),
            Column("Without groups", "null_auc", two_places),
            Column("Markers", "markers", count),
            Column("Without groups", "null_markers", count),
        ]
        table = get.stability(*of).dropna(axis=1, how="all")
        columns = [column for column in columns if column.name in table]
        yield Table("Each module beside a copy without groups", columns, table, study.colors)
    captions: dict[type[results.Record], str] = {
        results.CrossValidation: "Agreement with the modules when each fold is left out (the paper's "
        "stability) and then classified (its RFC); and the same with the truth, if that is known.",
        results.OmicDropping: "Agreement with the modules after some samples lost an omic: among all "
        "samples, and among those that lost each.",
    }
    for kind, caption in captions.items():
        if study.has(kind):
            yield figure(caption, pl.stability, *of, key=kind.key_for(study.groupby))


ANALYSIS = Analysis(
    title="Stability",
    run=_run,
    keys=lambda study: study.keys(*METHODS),
    is_always_shown=True,
    claims=_claims,
    summary=_summary,
    blocks=_blocks,
    methods=lambda study: [text for kind, text in METHODS.items() if study.has(kind)],
)
