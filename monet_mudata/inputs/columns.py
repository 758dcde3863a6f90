"""Clinical columns as people write them, turned into numbers or categories."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .names import looks_like

EventValue = str | int | float | bool | Sequence[str | int | float] | None

# What TCGA, the GDC and spreadsheets write for a missing value. "None" is often a real category.
PLACEHOLDER = re.compile(
    r"|na|n/a|#n/a|nan|<na>|null|\.|\?|'?-+|unknown|not (available|reported)"
    r"|\[(not available|not applicable|not evaluated|unknown|discrepancy)\]"
)
EVENT_WORDS = re.compile(
    r"dead|deceased|died|death|event|progressed|progression|relapsed?|recurred(/progressed)?|recurrence"
)
CENSORED_WORDS = re.compile(r"alive|living|censored|no event|(disease|progression|relapse|event)[ _-]?free")
YES_NO = {"1": 1.0, "true": 1.0, "yes": 1.0, "y": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "n": 0.0}

MOST_NUMBERED_CATEGORIES = 10


def _spelling(value: object) -> str:
    """One spelling for 1, 1.0 and " 1 "."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", str(value).strip())


def placeholders(labels: Iterable[str]) -> list[str]:
    """Those of a column's labels that stand for a missing value."""
    words = {label: label.strip().lower() for label in labels}
    missing = [label for label, word in words.items() if PLACEHOLDER.fullmatch(word)]
    # "Stage X" and "NX" could not be assessed. Without "N1" or the like beside it, "TX" may be Texas.
    for label, word in words.items():
        if found := re.fullmatch(r"(stage ?|grade ?|[cpy]*[tnmg])x", word):
            missing += [label] * any(
                re.match(rf"{found[1]}(\d|i[iv]*[a-c]?\b)", each) for each in words.values()
            )
    others = [word for label, word in words.items() if label not in missing]
    if any("+" in word for word in others):
        return [label for label in missing if words[label] not in ("-", "--", "---")]
    # Against one other value, as in "pos" and "-", a dash is the negative; among stages it is a blank.
    return [label for label in missing if words[label] != "-" or len(set(others)) != 1]


def as_labels(column: pd.Series) -> pd.Series:
    """A categorical of trimmed text in the column's own order. Only a blank is missing."""
    column = column.astype("category").cat.remove_unused_categories()
    spellings = [_spelling(level) for level in column.cat.categories]
    levels = pd.Index([text for text in spellings if text]).unique()
    codes = np.append(levels.get_indexer(pd.Index(spellings)), -1)[column.cat.codes]
    return pd.Series(pd.Categorical.from_codes(codes, levels), index=column.index, name=column.name)


def as_text(column: pd.Series) -> pd.Series:
    """A categorical of the values as they print: none is trimmed, merged or taken for missing."""
    labels = column.astype("category").cat
    return labels.rename_categories(pd.Index(map(str, labels.categories), dtype=object))


def as_categories(column: pd.Series) -> pd.Series:
    """`as_labels`, with placeholders missing."""
    labels = as_labels(column)
    missing = placeholders(labels.cat.categories)
    return labels.cat.set_categories(labels.cat.categories.drop(missing)) if missing else labels


def as_numbers(column: pd.Series) -> pd.Series:
    """Floats with NaN for missing. Durations become days, and other text is an error."""
    if pd.api.types.is_timedelta64_dtype(column):
        column = column / pd.Timedelta(days=1)
    elif not pd.api.types.is_numeric_dtype(column):
        text = as_categories(column).astype(object).mask(lambda words: words == "-")
        column = pd.to_numeric(text, errors="coerce")
        if len(words := text[column.isna() & text.notna()].unique()):
            raise ValueError(
                f"Column {column.name!r} should hold numbers, but also has {examples(words)}. "
                "Replace the text with numbers or missing values."
            )
    numbers = pd.Series(column.to_numpy(dtype=float, na_value=np.nan), column.index, name=column.name)
    if np.isinf(numbers).any():
        raise ValueError(
            f"Column {column.name!r} is infinite for {examples(numbers.index[np.isinf(numbers)])}."
        )
    return numbers


def as_variable(column: pd.Series, categorical: bool = False) -> pd.Series:
    """Floats for a measurement, or a categorical for a label."""
    if categorical:
        return as_categories(column)
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_timedelta64_dtype(column):
        return as_numbers(column) if column.nunique() > 2 else as_categories(column)
    labels = as_categories(column)
    levels = labels.cat.categories
    numbers = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").dropna().to_numpy()
    # Clusters and batches are numbered from 0 or 1 without gaps; ages saved as text are not.
    numbered = np.isin(numbers, np.arange(len(numbers) + 1)).all()
    if len(numbers) > max(MOST_NUMBERED_CATEGORIES, len(levels) / 2) and not numbered:
        return as_numbers(labels)
    if len(levels) > max(MOST_NUMBERED_CATEGORIES, labels.count() / 2):
        raise ValueError(
            f"Column {column.name!r} has {len(levels):,} different labels for {labels.count():,} samples, "
            f"such as {examples(levels[:2])}: it names samples rather than groups them. Leave it out."
        )
    return labels


def is_continuous(column: pd.Series, fewest: int = 5) -> bool:
    """Whether a column that could be a grouping holds amounts.

    Whole numbers are labels if there are under `fewest`, or if they lie close together as clusters' do.
    """
    if (
        not pd.api.types.is_numeric_dtype(column)
        or len(numbers := np.unique(as_numbers(column).dropna())) < 3
    ):
        return False
    if len(numbers) > MOST_NUMBERED_CATEGORIES:
        return not np.isin(numbers, np.arange(len(numbers) + 1)).all() or len(numbers) > column.count() / 2
    return bool((numbers % 1).any() or (len(numbers) >= fewest and np.ptp(numbers) > len(numbers)))


def as_events(column: pd.Series, event_value: EventValue = None) -> pd.Series:
    """1 for an event, 0 for censored and NaN for missing; never a guess."""
    labels = as_categories(column)
    levels = [level.lower() for level in labels.cat.categories]
    found = f"Event column {column.name!r} holds {examples(labels.cat.categories, 6) or 'nothing'}"
    meanings: list[float | None]
    if event_value is not None:
        named = [_spelling(value).lower() for value in np.atleast_1d(np.asarray(event_value, dtype=object))]
        if absent := [value for value in named if value not in levels]:
            raise ValueError(f"{found}, but not the `event_value` {examples(absent)}.")
        meanings = [float(level in named) for level in levels]
    else:
        plain_flags = {} if _may_be_inverted(str(column.name)) else YES_NO
        meanings = [plain_flags.get(level, _meaning_of_word(level)) for level in levels]
        if None in meanings:
            raise ValueError(
                f"{found}, and from these values and its name it is not certain which means that the event "
                "happened. Name that value with `event_value`."
            )
    events = np.array([*meanings, np.nan], dtype=float)[labels.cat.codes]
    return pd.Series(events, index=column.index, name=column.name)


def _may_be_inverted(name: str) -> bool:
    is_good = looks_like(name, "good outcome") and not looks_like(name, "events")
    return is_good or looks_like(name, "no event")


def describe_events(column: pd.Series, events: pd.Series) -> str:
    """Which of a column's values were read as what, for the log."""
    labels = as_categories(column)
    event, censored = (examples(labels[events == value].unique(), 6) or "nothing" for value in (1, 0))
    return f"In {column.name!r}, {event} means an event and {censored} means censored."


def _meaning_of_word(level: str) -> float | None:
    word = re.sub(r"^[01]:\s*", "", level)  # cBioPortal writes "1:DECEASED"
    if EVENT_WORDS.fullmatch(word):
        return 1.0
    return 0.0 if CENSORED_WORDS.fullmatch(word) else None


def as_follow_up(time: pd.Series, event: pd.Series, event_value: EventValue = None) -> pd.DataFrame:
    """The columns "time" and "event", each NaN where unknown."""
    times, events = as_numbers(time), as_events(event, event_value)
    if (times < 0).any():
        raise ValueError(
            f"Time column {time.name!r} is negative for {examples(times.index[times < 0])}. "
            "Correct those times, or set them to missing."
        )
    for value, who in ((0, "censored samples"), (1, "samples with an event")):
        these, others = times[events == value], times[events == 1 - value]
        if len(these) >= 3 and these.isna().mean() > 0.5 and others.isna().mean() < these.isna().mean() / 3:
            raise ValueError(
                f"Time column {time.name!r} is missing for {these.isna().sum()} of the {len(these)} {who}, "
                "which would bias every curve. Make one column that holds the time of the event "
                "or, without one, of the last follow-up."
            )
    return pd.DataFrame({"time": times, "event": events})
