"""The colours of groups, kept where scanpy looks for them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ..inputs.columns import as_categories
from ..inputs.reading import Axis, Data, read_column
from . import slots
from .groupings import grouped_members, grouping_axis, once_each
from .monet import MonetResult

# Okabe and Ito's six strong colours. Each later one is the farthest in CIELAB from those before it
# and from grey, taking the worst of normal vision, protanopia, deuteranopia and tritanopia.
PALETTE = re.findall(
    r"#\w+",
    """#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #662200 #553355 #eecc77 #332288 #aa5533 #9988ff
    #99cc99 #bb9955 #880033 #992288 #6655cc #ee3366 #885577 #00ddee #aa3300 #660066 #115544 #cccc44
    #7788dd #559922 #bb44bb #77aacc #007755 #ee7799 #bbaa77 #cc0055 #5533aa #ddaa55 #884433 #dd2288
    #8877aa #446611 #663399 #ff77cc #5577ee #ee99ff #ee7733 #dd8888 #334411 #ffbbff #665599 #668844""",
)
LONELY = "#c4c4c4"
STAGE = r"((stage|grade|[cpy]*[tn])[ _]?[0-4]|(stage|grade)?[ _]?(i{1,3}|iv))[a-d]?\d?"
MOST_STAGES = 12  # more shades cannot be told apart


def stages_of(column: pd.Series) -> list[str]:
    """The levels from first to last, of an ordered categorical or of tumour stages; else none."""
    levels = list(as_categories(column).cat.categories)
    if getattr(column.dtype, "ordered", False):
        return levels if len(levels) <= MOST_STAGES else []
    return sorted(levels, key=str.lower) if all(re.fullmatch(STAGE, x.lower()) for x in levels) else []


def palette_for(groups: Sequence[str]) -> list[str]:
    """Module Mk always gets the k-th colour, whichever other modules are present."""
    are_modules = all(re.fullmatch(r"M[1-9][0-9]*", group) for group in groups)
    places = [int(group[1:]) - 1 for group in groups] if are_modules else range(len(groups))
    return [PALETTE[place % len(PALETTE)] for place in places]


def group_colors(data: Data, key: str, axis: Axis = "obs") -> dict[str, str]:
    """The colour of each group in a column, by name, kept where scanpy looks for it.

    Colours already in `uns["<key>_colors"]` win if there is one for each category.
    """
    column = read_column(data, key, axis).astype("category")
    groups = [str(group) for group in column.cat.categories]
    colors = list(data.uns.get(slots.colors(key), []))
    if len(colors) != len(groups):
        colors = palette_for(groups)
        if len(stages := stages_of(column)) > 2 and not slots.method_of(data, key):
            shades = dict(zip(stages, colormaps["plasma"](np.linspace(0.85, 0, len(stages))), strict=True))
            colors = [to_hex(shades.get(group, LONELY)) for group in groups]
        if not data.is_view and "/" not in key:
            data.uns[slots.colors(key)] = np.array(colors, dtype=object)
    return {group: to_hex(color) for group, color in zip(groups, colors, strict=True)}


def colored_groups(data: Data, groupby: str) -> tuple[pd.Series, dict[str, str]]:
    """The group of each sample (or gene), and the colours of the groups that have members."""
    groups, colors = grouped_members(data, groupby), group_colors(data, groupby, grouping_axis(data, groupby))
    return groups, {name: colors[name] for name in groups.cat.categories}


def colored_modules(data: Data, key: str, result: MonetResult) -> tuple[pd.Series, dict[str, str]]:
    """The same for a run's modules as found, even if merged since, less any member that was cleared."""
    grouping, axis = result.grouping, slots.axis_of(data.uns[key])
    if grouping.members is None:
        return colored_groups(data, key)
    is_labelled = read_column(data, key, axis).notna().to_numpy()
    members = once_each(data, key, grouping.members.where(is_labelled)).cat.remove_unused_categories()
    own = group_colors(data, key, axis)
    colors = {name: own.get(grouping.labels[stored], LONELY) for stored, name in grouping.names.items()}
    return members, {name: colors[name] for name in members.cat.categories}
