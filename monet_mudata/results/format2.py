"""From format 2 to format 3."""

from ..inputs.reading import Data
from .monet import MonetResult, from_format_2
from .stored import Stored


def convert(data: Data, stored: Stored) -> None:
    if stored.entry["method"] == MonetResult.METHOD:
        from_format_2(data, stored)
