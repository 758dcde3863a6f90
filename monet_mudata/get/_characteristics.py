"""The table of patients' characteristics by group."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from .. import results
from .._runtime.docs import documented
from ..inputs.reading import Data
from ..stats.numerals import number, p_value, percent, permutation_p


@documented
def characteristics(
    data: Data, groupby: str = "monet", *, tidy: bool = False, key: str | None = None
) -> pd.DataFrame:
    """The variables of `mm.tl.clinical` described by group: a paper's "Table 1".

    Samples without a group are left out. Shares are of those with a value. Where donors were tested, it is
    they that are counted, in each group that holds any of their samples.

    Parameters
    ----------
    tidy
        Give numbers, with a row for each variable, level and group, in place of the table to print.

    Returns
    -------
    Text: `Characteristic`, `Level`, a column for all and one for each group, and the test's `p` and `q`.
    A cell is a count with its share, or a median with its quartiles. If `tidy`: `variable`, `source`, `unit`
    (sample or donor), `level`, `group` (empty for all), the numbers `n` with a value and `missing`, a level's
    `count` and `share`, and the `median`, `lower_quartile` and `upper_quartile` of numbers.
    """
    result = results.read(data, results.Clinical.key_for(groupby, key), results.Clinical)
    table = result.part("characteristics")
    if tidy:
        return table
    # Each variable has the same groups, those of all first. Names cannot tell: a gene may stand twice.
    is_all = table["group"] == ""
    variables = [rows for _, rows in table.groupby((is_all & ~is_all.shift(fill_value=False)).cumsum())]
    sizes = variables[0].drop_duplicates("group")
    noun = "n" if sizes["unit"].iloc[0] == "sample" else "donors"
    headings = [f"{row.group or 'All'} ({noun} = {row.n + row.missing:,})" for row in sizes.itertuples()]
    lines = [
        line
        for rows, (_, test) in zip(variables, result.overall.iterrows(), strict=True)
        for line in _lines(rows, test, table["unit"].nunique() > 1)
    ]
    return pd.DataFrame(lines, columns=["Characteristic", "Level", *headings, "p", "q"], dtype=object)


def _lines(rows: pd.DataFrame, test: pd.Series, names_unit: bool) -> Iterator[list[str]]:
    """One variable's lines, of which the first has its name and its test."""
    is_mutation = test["source"] != "obs" and rows["level"].ne("").any()
    cells = {
        "mutated" if is_mutation else level or "median (quartiles)": list(map(_cell, own.itertuples()))
        for level, own in rows.groupby("level", sort=False)
        if level == "1" or not is_mutation
    }
    if (missing := rows.drop_duplicates("group")["missing"]).any():
        cells["(missing)"] = [f"{count:,}" for count in missing]
    name = test["variable"] + (f", {rows['unit'].iloc[0]}s" if names_unit else "")
    tested = ["", ""] if pd.isna(test["p_value"]) else [permutation_p(test), p_value(test["q_value"])]
    for level, values in cells.items():
        yield [name, level, *values, *tested]
        name, tested = "", ["", ""]


def _cell(row: Any) -> str:
    if not row.n:
        return ""
    if row.level:
        return f"{int(row.count):,} ({percent(row.share)})"
    return f"{number(row.median)} ({number(row.lower_quartile)} to {number(row.upper_quartile)})"
