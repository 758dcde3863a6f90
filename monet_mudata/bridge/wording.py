"""The core's messages with R's names in place of Python's. The user's own text stays as it is."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ..inputs.reading import COLUMN_NAME
from .names import AXES, EMBEDDINGS, FUNCTIONS, r_option

TERMS = {
    **{f"mm.{path}": f"{name}()" for name, path in FUNCTIONS.items()},
    **{quote + key + quote: quote + name + quote for name, key in EMBEDDINGS.items() for quote in ("", "'")},
    **{f"axis={axis!r}": f"axis = {name!r}" for name, axis in AXES.items()},
    **{name: r_option(name) for name in ("layer", "n_folds", "rng")},
    "obs": "colData",
    "obsm": "sampleMatrices",
    "obsm of omic": "reducedDims of omic",
    "obsm (of the object or of any omic)": "reducedDims",
    "layers": "assays",
    "a layer": "an assay",
    "has no X": "has no assay",
    "features in X": "features as its first assay",
    "samples; X": "samples; the first assay",
    "True": "TRUE",
    "False": "FALSE",
    "not None": "not NULL",
    "Call its var_names_make_unique()": "Use make.unique() on its row names",
    "('monet', ['M1', 'M2'])": "c('monet', 'M1', 'M2')",
    "{'mirna': targets}": "list(mirna = targets)",
}
SLOTS = {"obs": "colData", "var": "rowData", "obsm": "sampleMatrices"} | dict.fromkeys(
    ("uns", "obsp", "varp", "varm"), "metadata"
)
QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
START, END = r"(?<![\w/\\.`-])", r"(?![\w/\\`\[=-]|\.\w)"  # of a word that is no part of a path or a name
PYTHON = (
    rf"(?P<term>{'|'.join(map(re.escape, sorted(TERMS, key=len, reverse=True)))}){END}"
    rf"|(?P<slot>{'|'.join(SLOTS)})\[(?P<key>{QUOTED})\](?P<of_omic> of omic)?"
    rf"|`(?P<option>\w+)`|(?P<keyword>[a-z_]+)=(?:\{{(?P<omic>{QUOTED}): (?P<value>{QUOTED})\}})?"
)
_PYTHON = re.compile(f"{START}(?:{PYTHON})")


def in_r(message: str, request: Mapping[str, Any]) -> str:
    """The user's text is whatever the message quotes, and whatever it repeats from `request`."""
    if not _PYTHON.search(message):
        return message
    own = {text for text in _texts(request) if text in message and _PYTHON.search(text)}
    kept = "".join(f"'?{re.escape(text)}'?{END}|" for text in sorted(own, key=len, reverse=True))

    def reworded(found: re.Match[str]) -> str:
        if found["slot"]:
            place = "reducedDims" if found["slot"] == "obsm" and found["of_omic"] else SLOTS[found["slot"]]
            return f"{place}(x)[[{in_r(found['key'], request)}]]{found['of_omic'] or ''}"
        if found["keyword"]:
            by_omic = f"c({found['omic']} = {in_r(found['value'], request)})" if found["omic"] else ""
            return f"{r_option(found['keyword'])} = {by_omic}"
        return f"`{r_option(found['option'])}`" if found["option"] else TERMS.get(found["term"], found[0])

    return re.sub(f"{START}(?:{kept}{PYTHON}|{QUOTED})", reworded, message)


def _texts(value: Any) -> Iterator[str]:
    """What the user wrote in a request, but for samples and features, which messages always quote."""
    if isinstance(value, str):
        yield from (value, str(PurePath(value).parent)) if "/" in value else (value,)
    elif isinstance(value, pd.DataFrame):
        yield from _texts([value.columns, *(column for name, column in value.items() if name != COLUMN_NAME)])
    elif isinstance(value, Mapping):
        names = [name for part in ("omics", "assays", "reducedDims") for name in value.get(part, ())]
        yield from _texts(names + [item for key, item in value.items() if key not in ("uns", "features")])
    elif isinstance(value, list) or (
        isinstance(value, np.ndarray | pd.Index | pd.Series) and value.dtype.kind == "O"
    ):
        for item in value.unique() if isinstance(value, pd.Series) else value:
            yield from _texts(item)
