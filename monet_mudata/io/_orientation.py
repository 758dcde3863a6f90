"""Whether each table has its samples in rows or in columns."""

from collections.abc import Mapping

from .._runtime.messages import examples
from ..omics.barcodes import BARCODE
from ._matrix import Matrix
from .samples import advice, loosely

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
    decided = {omic: side for omic in matrices if (side := stated[omic])}
    if len(decided) == len(matrices):
        return decided
    # Loosely spelt, so that a difference in spelling is later reported as that.
    names = {
        omic: {side: set(map(loosely, filter(None, getattr(matrix, side)))) for side in SIDES}
        for omic, matrix in matrices.items()
    }
    known = set(map(loosely, samples))
    for omic, sides in names.items():
        barcodes = [side for side in SIDES if any(map(BARCODE.fullmatch, sides[side]))]
        if of_features := _clearer(sides, set(map(loosely, features.get(omic, ())))):
            decided.setdefault(omic, OTHER[of_features])
        elif len(barcodes) == 1:
            decided.setdefault(omic, barcodes[0])
    decided = _spread(names, decided, known)
    if not decided and not any(known & own for sides in names.values() for own in sides.values()):
        fewer, more = sorted((_spread(names, {next(iter(names)): side}, set()) for side in SIDES), key=len)
        decided = more if len(fewer) < len(names) else {}
    if len(decided) == len(names):
        return decided

    omic = next(omic for omic in names if omic not in decided)
    matrix = matrices[omic]
    own = f"it has {examples(matrix.rows[:2])} in rows and {examples(matrix.columns[:2])} in columns"
    linked = known.union(*(names[other][side] for other, side in decided.items()))
    if linked and not any(linked & names[omic][side] for side in SIDES):
        other = next((matrices[other] for other in decided), None)
        theirs = examples([other.rows[0], other.columns[0]] if other else sorted(samples)[:2])
        cause = f"no sample name is in the other files: {own}, while they have {theirs}."
        raise matrix.file.error(f"{cause} {advice(matrix.columns[0])}")
    raise matrix.file.error(
        f"the names do not tell where the samples are: {own}. Set `samples_in` to 'rows' or 'columns'."
    )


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
