"""Results of earlier formats, brought to the current one a version at a time."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from ..inputs.reading import Data
from . import format1, format2, slots
from .staleness import StaleResult
from .stored import Stored

D = TypeVar("D", bound=Data)

# By the version that it reads. A step edits `Stored`, and must replace any part that it changes: the
# parts are still those in the user's `uns`.
STEPS: dict[int, Callable[[Data, Stored], None]] = {1: format1.convert, 2: format2.convert}


def current(data: Data, key: str) -> Stored:
    """A result in the current format. `data` is left as it is."""
    stored, version = Stored.get(data, key), _version(data, key)
    if version is None:
        raise ValueError(
            f"uns[{key!r}] has format_version {stored.entry[slots.VERSION]}, but this monet_mudata reads "
            f"versions up to {slots.FORMAT_VERSION}. Upgrade monet_mudata."
        )
    for step in range(version, slots.FORMAT_VERSION):
        try:
            STEPS[step](data, stored)
        except KeyError as error:
            raise StaleResult(f"uns[{key!r}] lacks its part {error}. Compute it again.") from error
        stored.own()
    return stored


def upgrade(data: Data) -> None:
    """Convert every result of an earlier format, in place."""
    for key in _outdated(data):
        # A damaged result stays as it is, and is refused when it is read. The others must not suffer.
        with suppress(StaleResult):
            current(data, key).put(data)


def upgraded_copy(data: D) -> D:
    """An object with annotations of its own, all in the current format, which shares the matrices."""
    if data.is_view:
        work: Any = data.copy()
    else:
        work = copy.copy(data)
        work.uns, work.obs, work.var = dict(data.uns), data.obs.copy(), data.var.copy()
        work.obsm, work.varm = dict(data.obsm), dict(data.varm)
    upgrade(work)
    return work


def is_outdated(data: Data) -> bool:
    return bool(_outdated(data))


def _outdated(data: Data) -> list[str]:
    return [key for key in slots.entries(data) if _version(data, key) in STEPS]


def _version(data: Data, key: str) -> int | None:
    """None for a format that this release does not know."""
    found = data.uns[key][slots.VERSION]
    return next((known for known in (*STEPS, slots.FORMAT_VERSION) if np.array_equal(found, known)), None)
