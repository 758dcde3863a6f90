"""The options that stored results were computed with."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ..inputs.reading import Data
from ..results import Record
from ..results.store import load


def options_table(data: Data, keys: Sequence[str]) -> pd.DataFrame:
    rows = [(key, *option) for key in keys for option in _options(load(data, key, Record))]
    return pd.DataFrame(rows, columns=["result", "option", "value"])


def _options(result: Record) -> Iterator[tuple[str, str]]:
    read = {} if result.inputs is None else result.inputs.set_index("omic").to_dict()
    params = read | dict(result.params)
    for name, value in sorted(params.items()):
        if isinstance(value, Mapping):
            value = [f"{omic}: {text}" for omic in sorted(value) if (text := _joined(value[omic], " + "))]
        if text := _joined(value, ", "):
            yield name, text


def _joined(values: object, separator: str) -> str:
    return separator.join(filter(None, map(str, np.ravel(np.asarray(values)))))
