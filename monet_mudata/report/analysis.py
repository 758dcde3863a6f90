"""What one analysis adds to the page. Each file in analyses/ defines one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from .blocks import Block
from .study import Study

Claim = tuple[str, str]  # a finding in a few words, and its evidence


class Summary(NamedTuple):
    """A column of the table of groups, by group, with a sentence for the table's caption."""

    heading: str
    values: pd.Series
    write: Callable[[Any], str] | None = None
    note: str = ""


def _nothing(study: Study) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Analysis:
    title: str  # of its section; "{Group}" becomes "Module" or "Group"
    run: Callable[[Study], object] = _nothing  # computes what was asked for, into the study's copy
    keys: Callable[[Study], Sequence[str]] = _nothing
    is_always_shown: bool = False  # otherwise only if `keys` lists a result, whose options the page gives
    claims: Callable[[Study], Iterable[Claim]] = _nothing
    summary: Callable[[Study], Iterable[Summary]] = _nothing
    blocks: Callable[[Study], Iterable[Block]] = _nothing
    methods: Callable[[Study], Iterable[Block]] = _nothing
    has_q_values: bool = False
    reference: str | None = None
