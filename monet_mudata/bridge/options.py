"""R's arguments as a function's options. Its signature says which there are, and of what kind."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

import monet_mudata

from .._runtime.messages import examples
from .names import AXES, EMBEDDINGS, PYTHON_ONLY_OPTIONS, python_function, r_option
from .wire import as_mapping

REQUIRED = inspect.Parameter.empty


def parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """A function's options by their R names. `**options` stands for those of `Monti`."""
    found: dict[str, inspect.Parameter] = {}
    hints = get_type_hints(function)
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            found = found | parameters(monet_mudata.Monti.__init__) | found
        elif name not in (*PYTHON_ONLY_OPTIONS, "self"):
            found[r_option(name)] = parameter.replace(annotation=hints.get(name))
    return found


def describe(r_name: str) -> dict[str, Any]:
    """The options that the R function must offer, and the defaults that it must show."""
    options = parameters(python_function(r_name))
    defaults = {name: each.default for name, each in options.items() if each.default is not REQUIRED}
    if "axis" in defaults:
        defaults["axis"] = next(name for name, axis in AXES.items() if axis == defaults["axis"])
    return {"options": np.array(list(options), dtype=object), "defaults": defaults}


def as_options(r_name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    known = parameters(python_function(r_name))
    if unknown := [name for name in arguments if name not in known]:
        raise TypeError(f"{r_name}() has no option {examples(unknown)}. It has {', '.join(known)}.")
    if absent := [name for name, each in known.items() if each.default is REQUIRED and name not in arguments]:
        raise TypeError(f"{r_name}() needs {' and '.join(f'`{each}`' for each in absent)}.")
    return {known[name].name: _as_option(value, known[name]) for name, value in arguments.items()}


def _as_option(value: Any, parameter: inspect.Parameter) -> Any:
    """R has no scalars, writes whole numbers as doubles, and names vectors whether it matters or not."""
    name, kinds = parameter.name, _kinds(parameter.annotation)
    if (isinstance(value, np.ndarray) and value.ndim > 1) or (
        name == "reference" and isinstance(value, dict)
    ):
        return value
    if isinstance(value, pd.Series):
        value = as_mapping(list(value.index), list(value)) if Mapping in kinds else value.to_numpy()
    if isinstance(value, np.ndarray) and len(value) == 1 and Sequence not in kinds:
        value = value[0]
    if name == "key_added" and isinstance(value, int | float):  # R completes `k = 3` to it
        raise ValueError(f"keyAdded takes a name, not {value:g}. The number of modules is nModules.")
    if name in ("sample_key", "section_key") and isinstance(value, bool | np.bool_):
        return bool(value)
    value = _plain(value, as_text=str in kinds and kinds.isdisjoint({int, float, bool, Any}))
    if isinstance(value, str) and Sequence in kinds and str not in get_args(parameter.annotation):
        value = [value]
    if isinstance(value, list) and Sequence not in kinds:
        one = "one name" if kinds.isdisjoint({int, float, bool, Any}) else "one value"
        wanted = f"{one}, or values named by experiment" if Mapping in kinds else one
        wanted = "a named list" if name.startswith("gene_") else wanted
        raise ValueError(f"{r_option(name)} takes {wanted}, but is {len(value):,} unnamed values.")
    if name == "axis":
        if value not in AXES:
            raise ValueError(f"`axis` must be 'samples' or 'features', not {value!r}.")
        return AXES[value]
    if name in ("use_rep", "basis"):
        if isinstance(value, dict):
            return {omic: EMBEDDINGS.get(key, key) for omic, key in value.items()}
        return EMBEDDINGS.get(value, value)
    return value


def _kinds(annotation: Any) -> set[Any]:
    """Every type that an annotation mentions, at any depth."""
    parts = [part for part in get_args(annotation) if not isinstance(part, list)]
    return {get_origin(annotation) or annotation}.union(*map(_kinds, parts))


def _plain(value: Any, as_text: bool) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item, as_text) for name, item in value.items()}
    if isinstance(value, list | np.ndarray | pd.api.extensions.ExtensionArray):
        return [_plain(item, as_text) for item in value]
    value = whole_if_possible(value.item() if isinstance(value, np.generic) else value)
    if as_text and isinstance(value, int | float):
        return str(value)
    return None if value is pd.NA else value


def whole_if_possible(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
