"""Values as a JSON tree whose leaves point into plain buffers; R/R/wire.R is the other end.

Numbers and text never pass through JSON, so nothing is rounded and "NA" stays text. The nodes are

- `null`
- `vector`: `type`, `buffer`, and optionally `shape` (column-major; none for a scalar), `names`,
  `missing` (positions in text), `dtype` (NumPy's, where R has none like it) and `lent` (not to be copied)
- `factor`: `codes` (from 1), `levels`, `ordered`
- `sparse`: a column-compressed matrix, with `x`, `i`, `p` and `shape`
- `table`: `names`, `items`, `size` and optionally `rows`
- `list`: `items` and optionally `names`
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.messages import examples

Node = dict[str, Any]

NA_INTEGER = -(2**31)
MOST_INTEGER = 2**31 - 1
STORED_AS = {"double": np.float64, "integer": np.int32, "logical": np.int32, "raw": np.uint8}
USUAL_DTYPE = {"double": "float64", "integer": "int64", "logical": "bool", "raw": "uint8"}


class NoCounterpart(TypeError):
    """A value that R has no plain form for."""


def decode(node: Node, buffers: Sequence[Any]) -> Any:
    """The Python value of a node. Only `lent` and sparse matrices go on viewing their buffers."""
    match node["kind"]:
        case "null":
            return None
        case "vector":
            return _decode_vector(node, buffers)
        case "factor":
            codes = _numbers(node["codes"], buffers)
            levels = pd.Index(decode(node["levels"], buffers), dtype=object)
            return pd.Categorical.from_codes(np.maximum(codes, 0) - 1, levels, ordered=node["ordered"])
        case "sparse":
            parts = tuple(_numbers(node[part], buffers) for part in "xip")
            return sp.csc_matrix(parts, shape=tuple(node["shape"]), copy=False)
        case "table":
            rows = decode(node["rows"], buffers) if "rows" in node else None
            index = pd.RangeIndex(node["size"]) if rows is None else pd.Index(rows, dtype=object)
            return pd.DataFrame(_decode_list(node, buffers), index=index)
    return _decode_list(node, buffers)


def as_mapping(names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    """R allows names that are absent or repeated, under which a dict would lose values."""
    if not all(names):
        raise ValueError(f"Some elements are named ({examples(filter(None, names))}) and some are not.")
    mapping = dict(zip(names, values, strict=True))
    if len(mapping) < len(names):
        index = pd.Index(names)
        raise ValueError(f"More than one element is named {examples(index[index.duplicated()].unique())}.")
    return mapping


def _decode_list(node: Node, buffers: Sequence[Any]) -> Any:
    items = [decode(item, buffers) for item in node["items"]]
    if not items:
        return {}
    return as_mapping(decode(node["names"], buffers), items) if "names" in node else items


def _numbers(node: Node, buffers: Sequence[Any]) -> np.ndarray:
    return np.frombuffer(buffers[node["buffer"]], STORED_AS[node["type"]])


def _decode_vector(node: Node, buffers: Sequence[Any]) -> Any:
    values = _text(node, buffers) if node["type"] == "character" else _with_gaps(node, buffers)
    if "names" in node:
        return pd.Series(values, pd.Index(decode(node["names"], buffers), dtype=object))
    if "shape" not in node:
        value = values[0]
        return None if value is pd.NA else value.item() if isinstance(value, np.generic) else value
    if len(node["shape"]) == 1:
        return values
    values = values.reshape(node["shape"], order="F")
    return values if node.get("lent") else np.ascontiguousarray(values)


def _text(node: Node, buffers: Sequence[Any]) -> np.ndarray:
    values = np.array(bytes(buffers[node["buffer"]]).decode().split("\0")[:-1], dtype=object)
    if "missing" in node:
        values[_numbers(node["missing"], buffers) - 1] = None
    return values


def _with_gaps(node: Node, buffers: Sequence[Any]) -> Any:
    """Numbers in which R's NA is NaN or, in a column of whole numbers or flags, pandas' NA."""
    values = _numbers(node, buffers)
    if values.dtype == np.int32 and values.min(initial=0) == NA_INTEGER:
        missing = values == NA_INTEGER
        if len(node.get("shape", ())) > 1:
            return np.where(missing, np.nan, values)
        if node["type"] == "logical":
            return pd.arrays.BooleanArray(values > 0, missing)
        return pd.arrays.IntegerArray(values.astype(np.int64), missing)
    if node.get("lent"):
        return values
    if node["type"] == "double":
        values = np.where(np.isnan(values), np.nan, values)  # R's NA is a NaN that makes NumPy warn
    return values.astype(decode(node["dtype"], buffers) if "dtype" in node else USUAL_DTYPE[node["type"]])


def encode(value: Any, buffers: list[bytearray]) -> Node:
    """The node of a Python value, whose data are appended to `buffers`."""
    if value is None:
        return {"kind": "null"}
    if isinstance(value, pd.DataFrame):
        return _encode_table(value, buffers)
    if isinstance(value, Mapping):
        return {"kind": "list", "names": _encode_names(value, buffers)} | _items(value.values(), buffers)
    if isinstance(value, list | tuple):
        return {"kind": "list"} | _items(value, buffers)
    if isinstance(value, bytes):
        return _leaf("raw", np.frombuffer(value, np.uint8), buffers)
    if sp.issparse(value):
        return _encode_sparse(value, buffers)
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return _encode_column(pd.Series(value), buffers) | {"shape": [len(value)]}
    if not (isinstance(value, np.ndarray) or np.isscalar(value)):
        raise NoCounterpart(f"R has no counterpart of {type(value).__name__}.")
    return _encode_array(np.asarray(value), buffers)


def _items(values: Any, buffers: list[bytearray]) -> Node:
    return {"items": [encode(value, buffers) for value in values]}


def _leaf(r_type: str, values: np.ndarray, buffers: list[bytearray]) -> Node:
    buffers.append(bytearray(values.astype(STORED_AS[r_type], copy=False).ravel(order="F").data))
    return {"kind": "vector", "type": r_type, "buffer": len(buffers) - 1, "size": values.size}


def _encode_names(names: Any, buffers: list[bytearray]) -> Node:
    values = np.fromiter(names, dtype=object, count=len(names))
    missing = np.flatnonzero(pd.isna(values))
    buffers.append(bytearray("".join([str(value).replace("\0", "") + "\0" for value in values]).encode()))
    node = {"kind": "vector", "type": "character", "buffer": len(buffers) - 1, "size": len(values)}
    gaps = {"missing": _leaf("integer", missing + 1, buffers)} if len(missing) else {}
    return node | gaps | {"shape": [len(values)]}


def _r_type(values: np.ndarray) -> str:
    if values.dtype.kind == "b":
        return "logical"
    fits = values.dtype.kind in "iu" and values.min(initial=0) > NA_INTEGER
    return "integer" if fits and values.max(initial=0) <= MOST_INTEGER else "double"


def _encode_array(values: np.ndarray, buffers: list[bytearray]) -> Node:
    if values.dtype.kind in "biuf":
        node = _leaf(_r_type(values), values, buffers)
        is_unusual = values.dtype.name != USUAL_DTYPE[node["type"]]
        if is_unusual and (values.ndim or (node["type"] == "double" and values.dtype.kind != "f")):
            node["dtype"] = encode(values.dtype.name, buffers)
    elif values.dtype.kind in "OUT":
        node = _encode_column(pd.Series(values.ravel(order="F"), dtype=object), buffers)
    elif values.dtype.names and values.ndim == 1:
        return _encode_table(pd.DataFrame(values), buffers)
    else:
        raise NoCounterpart(f"R has no counterpart of an array of {values.dtype}.")
    node.pop("shape", None)
    return node | ({"shape": list(values.shape)} if values.ndim else {})


def _encode_column(column: pd.Series, buffers: list[bytearray]) -> Node:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {
            "kind": "factor",
            "codes": _leaf(
                "integer", np.where(column.isna(), NA_INTEGER, column.cat.codes.astype(int) + 1), buffers
            ),
            "levels": _encode_names(column.cat.categories, buffers),
            "ordered": bool(column.cat.ordered),
        }
    dtype = {"boolean": bool, "integer": np.int64, "floating": float, "mixed-integer-float": float}.get(
        pd.api.types.infer_dtype(column)
    )
    if dtype is None:
        return _encode_names(column.to_numpy(dtype=object), buffers) | {"shape": [len(column)]}
    missing = column.isna().to_numpy()
    values = np.zeros(len(column), dtype)
    values[~missing] = column[~missing].to_numpy() if missing.any() else column.to_numpy()
    r_type = _r_type(values)
    values = np.where(missing, np.nan if r_type == "double" else NA_INTEGER, values)
    return _leaf(r_type, values, buffers) | {"shape": [len(column)]}


def _encode_table(table: pd.DataFrame, buffers: list[bytearray]) -> Node:
    is_numbered = pd.api.types.is_integer_dtype(table.index)
    if not is_numbered and table.index.has_duplicates:  # which R's row names must not have
        table, is_numbered = table.reset_index(names=table.index.name or "name"), True
    return {
        "kind": "table",
        "size": len(table),
        "names": _encode_names(table.columns, buffers),
        "items": [_encode_column(column, buffers) for _, column in table.items()],
    } | ({} if is_numbered else {"rows": _encode_names(table.index, buffers)})


def _encode_sparse(matrix: Any, buffers: list[bytearray]) -> Node:
    if matrix.nnz > MOST_INTEGER:
        raise ValueError(f"A matrix has {matrix.nnz:,} non-zero values, more than R's dgCMatrix can hold.")
    matrix = sp.csc_matrix(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return {
        "kind": "sparse",
        "shape": [int(size) for size in matrix.shape],
        "x": _leaf("double", matrix.data, buffers),
        "i": _leaf("integer", matrix.indices, buffers),
        "p": _leaf("integer", matrix.indptr, buffers),
    }
