"""Whether the modules return when samples or omics are taken away."""

from collections.abc import Iterator

from ... import get, pl, results, tl
from ...stats.stability import DISSOLVED, RECOVERED
from ..analysis import Analysis, Claim, Summary
from ..blocks import Block, Column, Table, figure, listing, percent, plural, two_places
from ..study import Study

QUICK_SAMPLES = 1000
QUICK_RESAMPLES = 10
METHODS: dict[type[results.Record], str] = {
    results.Stability: (
        "For stability, MONET was rerun with the same options on random subsets, and each module was matched "
        "to the rerun's module with the highest Jaccard index."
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
        yield "Stability was not measured.", "Reruns on subsets would show which modules hold."


def _claim(study: Study) -> Claim:
    jaccard = get.stability(study.data, study.groupby).set_index("group")["jaccard"]
    params = study.read(results.Stability).params
    stable, weak = jaccard.index[jaccard >= RECOVERED], jaccard.index[jaccard <= DISSOLVED]
    middling = jaccard.index.drop([*stable, *weak])
    verdicts = {
        "came back": stable,
        "came back only in part": middling,
        "did not hold, so treat with caution": weak,
    }
    parts = [f"{listing(modules)} {verdict}" for verdict, modules in verdicts.items() if len(modules)]
    overlap = " to ".join(dict.fromkeys(map(_jaccard, [jaccard.min(), jaccard.max()])))
    return (
        f"{len(stable)} of {plural(len(jaccard), 'module')} {'is' if len(stable) == 1 else 'are'} stable.",
        f"In {plural(params['n_resamples'], 'rerun')} on {percent(params['fraction'])} of the "
        f"{study.member}s, {'; '.join(parts)}. The mean overlap (Jaccard index) is {overlap}.",
    )


def _summary(study: Study) -> Iterator[Summary]:
    if study.has(results.Stability):
        jaccard = get.stability(study.data, study.groupby).set_index("group")["jaccard"]
        yield Summary("Stability", jaccard, _jaccard, "Stability runs from 0 to 1.")


def _blocks(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    if study.has(results.Stability):
        yield figure(
            "MONET rerun on random subsets. The Jaccard index is a module's overlap with its best match in a "
            f"rerun; a mean of {RECOVERED} (dashed) or more counts as stable.",
            pl.stability,
            *of,
            key=results.Stability.key_for(study.groupby),
        )
        columns = [
            Column("Module", "group"),
            Column("Mean Jaccard", "jaccard", _jaccard),
            Column("Lowest", "jaccard_min", _jaccard),
            Column("Recovered", "recovered", percent),
            Column("Dissolved", "dissolved", percent),
        ]
        yield Table("Stability of each module", columns, get.stability(*of), study.colors, folded=True)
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
