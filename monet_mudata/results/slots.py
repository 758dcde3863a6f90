"""The name of every slot, and of what every result's entry in `uns` holds beside its record."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..inputs.reading import Axis, Data

FORMAT_VERSION = 3
VERSION = "format_version"
METHOD = "method"  # which function made a result, such as "monet"
OWNED = "slots"  # the columns and arrays that a result wrote, by container
GROUPING = "grouping"  # the names of the groups that a result is about, and its number of samples
READ = "columns_read"  # the columns of `obs` that a result read, in the order of its fingerprints
EMPTY = "empty_parts"  # the paths of its empty dicts, which `mudata.concat` drops
PER_SAMPLE = "per_sample"  # the dtype of each array that a record keeps in `obsm`

RESERVED_PREFIX = "mm_"
LABELS, FINGERPRINTS = "labels", "fingerprints"


def score_column(key: str, omic: str | None = None) -> str:
    return f"{key}_score" if omic is None else f"{key}_score_{omic}"


def score_matrix(key: str, omic: str | None = None) -> str:
    return f"{key}_scores" if omic is None else f"{key}_scores_{omic}"


def probability_column(key: str) -> str:
    return f"{key}_probability"


def probability_matrix(key: str) -> str:
    return f"{key}_probabilities"


def unknown_column(key: str) -> str:
    return f"{key}_unknown"


def conflict_column(key: str) -> str:
    return f"{key}_conflict"


def call_matrix(key: str) -> str:
    return f"{key}_calls"


def cluster_matrix(key: str) -> str:
    """The adaptive weighting's cluster of each sample, which is needed to leave the sample out of it."""
    return per_sample(key, "cluster")


def within_matrix(key: str) -> str:
    """Of a run within some groups: 1 for the samples that took part."""
    return per_sample(key, "within")


def nested_column(key: str) -> str:
    return f"{key}_nested"


def embedding(key: str) -> str:
    return f"X_{key}"


def colors(key: str) -> str:
    """Where scanpy keeps the colours of a categorical column."""
    return f"{key}_colors"


def per_sample(key: str, name: str) -> str:
    """Where a record keeps what describes single samples, so that it follows a subset."""
    return f"{RESERVED_PREFIX}{key}_{name}"


def is_result(value: Any) -> bool:
    return isinstance(value, Mapping) and VERSION in value


def entries(data: Data) -> dict[str, Mapping[str, Any]]:
    """Every result in `uns`, as it is stored."""
    return {key: value for key, value in data.uns.items() if is_result(value)}


def method_of(data: Data, key: str) -> str | None:
    """Which of this package's functions wrote `uns[key]`, if any."""
    return data.uns[key].get(METHOD) if is_result(data.uns.get(key)) else None


def owned(entry: Mapping[str, Any], container: str) -> list[str]:
    """What a result wrote to "obs", "obsm", "var" or "varm"."""
    return list(np.ravel(entry.get(OWNED, {}).get(container, ())))


def owners(data: Data, container: str) -> dict[str, str]:
    """The key of the result that wrote each slot of a container."""
    return {name: key for key, entry in entries(data).items() for name in owned(entry, container)}


def axis_of(entry: Mapping[str, Any]) -> Axis:
    return "var" if owned(entry, "var") or owned(entry, "varm") else "obs"


def text(values: Iterable[object]) -> np.ndarray:
    """Names as plain objects, the one form that every reader of h5mu takes."""
    return np.array([str(value) for value in values], dtype=object)
