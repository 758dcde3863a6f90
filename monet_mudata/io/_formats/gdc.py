"""GDC's clinical.tsv, which has a row for each treatment of each diagnosis of a case."""

import re

import pandas as pd

from ..._runtime.messages import examples, logger
from .._table import Table

NO_VALUE = ("'--", "--", "not reported", "Not Reported")


def matches(table: Table) -> bool:
    required = (
        _case(table),
        table.find("case_id", "cases.case_id"),
        table.find("project_id", "project.project_id"),
    )
    # The sheets of biospecimens start alike, but their rows are samples.
    return None not in required and table.find("sample_id", "samples.sample_id") is None


def one_row_a_case(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """What holds for a case and its primary disease, and `os_days`: to death, or to the last follow-up."""

    def field(entity: str, name: str) -> pd.Series:
        at = table.find(name, f"{entity}.{name}")
        return pd.Series("", cells.index, object) if at is None else cells.iloc[:, at]

    cells = cells.mask(cells.isin(NO_VALUE), "")
    case = cells.iloc[:, _case(table)]
    status = field("demographic", "vital_status").str.lower()
    if len(both := case[status.groupby(case).transform("nunique") > 1]):
        raise table.file.error(f"the rows of {both.iloc[0]!r} differ in their vital status.", both.index[0])
    days = field("diagnoses", "days_to_last_follow_up").where(status == "alive")
    days = days.mask(status == "dead", field("demographic", "days_to_death"))
    is_primary = field("diagnoses", "diagnosis_is_primary_disease").str.lower() == "true"
    rows = cells if "os_days" in cells else cells.assign(os_days=days)
    rows = rows.mask(rows == "")[is_primary | ~case.isin(case[is_primary])].dropna(axis=1, how="all")
    by_case = rows.groupby(case.to_dict(), sort=False)
    differs = by_case.nunique() > 1
    cases = by_case.first().mask(differs)
    unclear = differs.columns[differs.any()]
    of_treatments = [name for name in unclear if re.search("treatment|therap", name, re.IGNORECASE)]
    if of_treatments:
        logger.warning(
            f"{table.file.name}: left out what differs between treatments: {examples(of_treatments)}."
        )
    if len(others := unclear.difference(of_treatments)):
        logger.warning(f"{table.file.name}: missing for cases whose rows disagree: {examples(others)}.")
    lines = rows.index.to_series().groupby(case.to_dict(), sort=False).first()
    return cases.drop(columns=of_treatments).astype(object).fillna("").set_axis(lines.tolist())


def _case(table: Table) -> int | None:
    return table.find("cases.submitter_id", "case_submitter_id", "submitter_id")
