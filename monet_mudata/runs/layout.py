"""The coordinates and sections that later analyses inherit from a result."""

from collections.abc import Sequence

from ..inputs.places import Layout, SectionKey
from ..inputs.reading import Data
from ..results import slots


def stored_layout(data: Data, grouping: str) -> Layout:
    """That of the run or the calls which made this column, if they were on a tissue."""
    made = (each for key, each in slots.entries(data).items() if grouping in (key, slots.nested_column(key)))
    return Layout.from_params(next(made, {}).get("params", {}))


def layout_of(
    data: Data, grouping: str, spatial_key: str | Sequence[str] | None = None, section_key: SectionKey = None
) -> Layout:
    """As given; or else the grouping's, or any result's, or the usual one."""
    stored = (stored_layout(data, key) for key in (grouping, *slots.entries(data)))
    found = next((each for each in stored if each.coordinates), Layout(["spatial"]))
    return found.overridden(spatial_key or None, section_key)
