"""Whether each table has its samples in rows or in columns."""

from collections.abc import Mapping

from .._runtime.messages import examples
from ._matrix import Matrix
from ._samples import BARCODE, advice, loosely

SIDES = ("rows", "columns")
OTHER = {"rows": "columns", "columns": "rows"}

Sides = dict[str, set[str]]


def orient(
    matrices: Mapping[str, Matrix],
    stated: Mapping[str, str | None],
    samples: set[str],
    features: Mapping[str, set[str]],
) -> dict[str, str]:
    """Each table's side with the samples, from the names of `samples` and `features` known elsewhere.

    Without any, it is the only choice under which all tables share samples.
    """
    names = {omic: _sides(matrix) for omic, matrix in matrices.items()}
    known = {loosely(name) for name in samples}
    decided = {}
    for omic, sides in names.items():
        of_features = _clearer(sides, {loosely(name) for name in features.get(omic, ())})
        barcodes = [side for side in SIDES if any(map(BARCODE.fullmatch, sides[side]))]
        if (
            side := stated[omic]
            or OTHER.get(of_features or "")
            or (barcodes[0] if len(barcodes) == 1 else None)
        ):
            decided[omic] = side
    decided = _spread(names, decided, known)
    if len(decided) == len(names):
        return decided
    if (
        not decided
        and len(names) > 1
        and not any(known & sides[side] for sides in names.values() for side in SIDES)
    ):
        guesses = [_spread(names, {next(iter(names)): side}, set()) for side in SIDES]
        complete = [guess for guess in guesses if len(guess) == len(names)]
        if len(complete) == 1:
            return complete[0]
        if not complete:
            decided = max(guesses, key=len)
    omic = next(omic for omic in names if omic not in decided)
    others = known.union(*(sides[side] for other, sides in names.items() if other != omic for side in SIDES))
    linked = known.union(*(names[other][side] for other, side in decided.items())) if decided else others
    matrix = matrices[omic]
    own = f"it has {examples(matrix.rows[:2])} in rows and {examples(matrix.columns[:2])} in columns"
    if others and not any(linked & names[omic][side] for side in SIDES):
        if other := next((other for other in matrices if other != omic), None):
            corner = [matrices[other].rows[0], matrices[other].columns[0]]
            theirs = f"{matrices[other].table.file.name} has {examples(corner)}"
        else:
            theirs = f"they have {examples(sorted(samples)[:2])}"
        raise matrix.table.file.error(
            f"no sample name is in the other files: {own}, while {theirs}. {advice(matrix.columns[0])}"
        )
    raise matrix.table.file.error(
        f"the names do not tell where the samples are: {own}. Set `samples_in` to 'rows' or 'columns'."
    )


def _sides(matrix: Matrix) -> Sides:
    """Loosely spelt, so that a difference in spelling is later reported as that."""
    return {side: {loosely(name) for name in getattr(matrix, side) if name} for side in SIDES}


def _spread(names: Mapping[str, Sides], decided: dict[str, str], known: set[str]) -> dict[str, str]:
    """Decide every table that a chain of shared samples reaches."""
    decided = dict(decided)
    while True:
        samples = known.union(*(names[omic][side] for omic, side in decided.items()))
        found = {omic: _clearer(sides, samples) for omic, sides in names.items() if omic not in decided}
        if not any(found.values()):
            return decided
        decided |= {omic: side for omic, side in found.items() if side}


def _clearer(sides: Sides, known: set[str]) -> str | None:
    """The side that is far more like the known names. Both may be, if both are numbered."""
    likeness = {side: len(own & known) / max(1, len(own | known)) for side, own in sides.items()}
    return next((side for side in SIDES if likeness[side] > 4 * likeness[OTHER[side]]), None)
