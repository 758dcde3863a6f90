"""What a page is made of. All text is plain text, which the template escapes."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd

from .._runtime.offscreen import offscreen
from ..stats.numerals import number as number
from ..stats.numerals import p_value as p_value
from ..stats.numerals import percent as percent
from ..stats.numerals import permutation_p
from ..stats.numerals import two_places as two_places

# Text stays text, so that the browser draws any script, and the same data give the same file.
SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "monet", "axes.titlesize": 11, "font.size": 9}
PIXELS_AN_INCH = 90  # a row of 10.5 inches then fits a window of 1,000 pixels
NO_VALUE = "\N{EN DASH}"


@dataclass(frozen=True)
class Image:
    source: str
    width: int
    height: int


@dataclass(frozen=True)
class Figure:
    caption: str
    images: list[Image]
    legend: Mapping[str, str] = field(default_factory=dict)
    kind = "figure"


@dataclass(frozen=True)
class Column:
    """A heading, the DataFrame column under it, and how to write a number (None for text)."""

    heading: str
    name: str
    write: Callable[[Any], str] | None = None


@dataclass(frozen=True)
class Table:
    """`colors` puts a dot before the groups named in the first column; a `folded` table opens on a click."""

    caption: str
    columns: Sequence[Column]
    data: pd.DataFrame
    colors: Mapping[str, str] = field(default_factory=dict)
    folded: bool = False
    kind = "table"

    @property
    def rows(self) -> list[list[str]]:
        cells = [
            [
                NO_VALUE if pd.isna(value) or value == "" else (column.write or str)(value)
                for value in self.data[column.name]
            ]
            for column in self.columns
        ]
        return [list(row) for row in zip(*cells, strict=True)]


Block = str | Figure | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


def figure(
    caption: str,
    draw: Callable[..., Any],
    *args: Any,
    apart: bool = True,
    key_of: Mapping[str, str] | None = None,
    **options: Any,
) -> Figure:
    """Call a function of `mm.pl`. Its panels become separate images, which wrap on a narrow screen."""
    with matplotlib.style.context(["default", SVG_STYLE]), offscreen(apart), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        drawn = dict.fromkeys(axes.figure for axes in np.ravel(draw(*args, **options)))
        return Figure(caption, [_image(one) for one in drawn], key_of or {})


def _image(drawn: Any) -> Image:
    svg = io.BytesIO()
    drawn.savefig(svg, format="svg", dpi=160, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    width, height = (round(inches * PIXELS_AN_INCH) for inches in drawn.get_size_inches())
    return Image(f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}", width, height)


def count(value: float) -> str:
    return f"{int(value):,}"


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names as in a sentence: "a, b and c", or "a, b and 5 more"."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def design_sentence(params: Mapping[str, Any]) -> str:
    """To add to a test's methods: its donors and its terms."""
    roles = (params.get(option, ()) for option in ("batch_key", "covariates"))
    by_omic = (names for role in roles for names in (role.values() if isinstance(role, Mapping) else [role]))
    terms = listing(dict.fromkeys(f"“{name}”" for names in by_omic for name in np.ravel(names)))
    donors = f" The units were the donors of “{params.get('sample_key')}”, {params.get('pairing')}."
    return donors * ("pairing" in params) + f" The tests were adjusted for {terms}." * bool(terms)


def with_p(tests: pd.DataFrame) -> pd.DataFrame:
    """With a column "p" that shows a bound as a bound."""
    return tests.assign(p=["" if pd.isna(t["p_value"]) else permutation_p(t) for _, t in tests.iterrows()])


Q_VALUE = Column("q", "q_value", p_value)
P_VALUE = Column("p", "p_value", p_value)
PERMUTATION_P = Column("p", "p", str)
