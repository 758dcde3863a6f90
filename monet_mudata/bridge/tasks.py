"""What R can ask for. Each task takes and returns plain values."""

from collections.abc import Mapping
from typing import Any

from anndata import AnnData

import monet_mudata as mm

from . import names, objects, options
from .objects import Parts


def _call(name: str, arguments: Mapping[str, Any]) -> Any:
    return names.python_function(name)(**_options(name, arguments))


def _options(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    chosen = options.as_options(name, arguments)
    if isinstance(parts := chosen.get("reference"), dict) and name in ("classifySamples", "geneTensor"):
        chosen["reference"] = objects.to_mudata(parts) if "omics" in parts else AnnData(**parts)
    return chosen


def compute(name: str, parts: Parts, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Run a function of `tl`, and return what it stored."""
    data = objects.to_mudata(parts)
    before = dict(data.uns)
    _call(name, {"x": data, **arguments})
    return objects.changes(data, before, parts["obs"].index)


def read(name: str, parts: Parts | None, arguments: Mapping[str, Any]) -> Any:
    """Run a function that stores nothing, and return its value."""
    value = _call(name, arguments if parts is None else {"x": objects.to_mudata(parts), **arguments})
    if isinstance(value, AnnData):
        return objects.from_anndata(value, [])
    if name == "nonnegativeCP":
        return {"weights": value.weights.astype(float), "factors": [f.astype(float) for f in value.factors]}
    return value


def draw(name: str, parts: Parts, arguments: Mapping[str, Any], device: dict[str, Any] | None) -> Any:
    from . import figures  # imports matplotlib

    chosen = _options(name, {"x": objects.to_mudata(parts), **arguments})
    return figures.draw(names.python_function(name), chosen, device)


def export_h5mu(parts: Parts, path: str, overwrite: bool) -> None:
    mm.io.write_h5mu(objects.to_mudata(parts), path, overwrite=overwrite)


def import_h5mu(path: str) -> dict[str, Any]:
    return objects.from_mudata(mm.io.read_h5mu(path))


def dataset(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    whole = {key: options.whole_if_possible(value) for key, value in arguments.items()}
    return objects.from_mudata(getattr(mm.datasets, name)(**whole))


def describe() -> dict[str, Any]:
    """The interface that the R package's tests hold it to."""
    return {name: options.describe(name) for name in names.FUNCTIONS}
