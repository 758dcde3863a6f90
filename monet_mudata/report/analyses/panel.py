"""The stored panels for the groups."""

from collections.abc import Iterator

from ... import get, pl, results
from ..analysis import Analysis, Claim
from ..blocks import Block, Column, Table, count, figure, percent, plural, two_places
from ..study import Study
from .monti import current

METHODS = (
    "A panel's features were chosen by the multinomial group lasso, and refitted by ridge regression. Its "
    "accuracy is from nested cross-validation, in which each fold repeated every step, and a sample without "
    "a call counted as wrong."
)


def _keys(study: Study) -> list[str]:
    return [key for key, each in current(study, results.Panel).items() if each.groupby == study.groupby]


def _claims(study: Study) -> Iterator[Claim]:
    for key in _keys(study):
        result = results.read(study.data, key, results.Panel)
        row, donors = (
            result.accuracy.set_index("n_features").loc[len(result.chosen)],
            result.params.get("sample_key"),
        )
        yield (
            f"A panel of {plural(len(result.chosen), 'feature')} calls {percent(row['accuracy'])} right.",
            f"That is in held-out {f'donors (“{donors}”)' if donors else 'samples'}; the mean of the "
            f"{study.group}s is {percent(row['balanced_accuracy'])}."
            + " It is optimistic if the candidates were picked on these samples."
            * ("candidates" in result.params),
        )


def _blocks(study: Study) -> Iterator[Block]:
    for key in _keys(study):
        caption = "Held-out accuracy against the panel's size. Bars are standard errors."
        yield figure(caption, pl.panel, study.data, key=key)
        columns = [
            Column("Features", "n_features", count),
            Column("Right", "accuracy", percent),
            Column("Called", "called", percent),
        ]
        yield Table("Accuracy at each size", columns, get.panel(study.data, key, of="accuracy"), folded=True)
        columns = [
            Column("Feature", "feature"),
            Column("Omic", "omic"),
            Column("Tells most of", "group"),
            Column("Weight", "weight", two_places),
        ]
        yield Table(
            "The panel. A weight is the log odds for one standard deviation.",
            columns,
            get.panel(study.data, key),
        )


ANALYSIS = Analysis(
    title="Panel",
    keys=_keys,
    claims=_claims,
    blocks=_blocks,
    methods=lambda study: [METHODS],
)
