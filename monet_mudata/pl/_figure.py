"""What surrounds every figure: its size, its words, and whether it is shown, saved or given as a table.

A figure function is decorated with `@figure()`, draws on `new_axes(...)` or `new_panels(...)`, and returns
its axes with the table of what it drew.
"""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase

from .._runtime.docs import documented
from .._runtime.offscreen import is_offscreen, offscreen
from ._labels import fit_ticks
from ._panels import Panels, PrintableFigure, chosen_size, new_panels, say_empty
from ._style import INK, SMALL, chosen_labels, literal

P = ParamSpec("P")
Drawn = tuple[Axes | list[Axes], pd.DataFrame]


class NothingToDraw(Exception):
    """Its message stands in for the figure."""


class Look(TypedDict, total=False):
    """The options that every figure has."""

    figsize: Sequence[float] | None
    title: str | Sequence[str] | None
    xlabel: str | Sequence[str] | None
    ylabel: str | Sequence[str] | None
    labels: Mapping[str, str] | None
    file: str | os.PathLike[str] | None
    overwrite: bool
    as_table: bool
    show: bool | None


DEFAULTS = {name: False if kind is bool else None for name, kind in Look.__annotations__.items()}
DESCRIPTIONS = """figsize
    The whole figure's width and height in inches. Text keeps its size.
title, xlabel, ylabel
    Your own words: one text, or one for each panel. `""` removes ours.
labels
    Words for the names of omics, columns, features or groups, as in `{"age": "Age (years)"}`.
file
    A `.pdf`, `.svg`, `.png` or other image to write in place of showing the figure.
overwrite
    Whether an existing file may be replaced.
as_table
    Draw nothing, and return the figure's data as a tidy table.
show
    Whether to show the figure; by default, unless `ax` or `file` is given.
"""


def figure(of: str = "") -> Callable[[Callable[P, Drawn]], Callable[P, Any]]:
    """Serve a function's `**look`, and complete its signature and docstring. `of` is the tool it draws."""
    return functools.partial(_served, of)


def _served(tool: str, draw: Callable[P, Drawn]) -> Callable[P, Any]:
    has_panels = draw.__annotations__["ax"] is Panels

    @functools.wraps(draw)
    def public(*args: Any, **options: Any) -> Any:
        look = cast(Look, {name: options.pop(name, default) for name, default in DEFAULTS.items()})
        signature.bind(*args, **options)
        return _run(functools.partial(draw_or_explain, *args, **options), options.get("ax") is None, look)

    def draw_or_explain(*args: Any, **options: Any) -> Drawn:
        try:
            return draw(*args, **options)
        except NothingToDraw as reason:
            ax = options.get("ax")
            panels = new_panels(ax, np.asarray(ax, dtype=object).size, 4, 1.2)
            for panel in panels:
                say_empty(panel, str(reason))
            return panels if has_panels else panels[0], pd.DataFrame()

    *own, _ = inspect.signature(draw).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=DEFAULTS[name], annotation=kind)
        for name, kind in Look.__annotations__.items()
    ]
    public.__signature__ = signature = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    public.__annotations__ = {each.name: each.annotation for each in signature.parameters.values()}
    if draw.__doc__:
        # The function's own descriptions come later, and win.
        usual = {
            "data": tool and f"A MuData or AnnData with a result of `mm.tl.{tool}`.",
            "groupby": tool in ("monet", "levels") and "The key of the MONET run.",
            "mods": "mods" in signature.parameters
            and "The omics to draw; by default all that the result has.",
            "ax": has_panels and "The axes to draw on, one for each omic.",
        }
        body, returns = inspect.cleandoc(draw.__doc__).split("\nReturns\n")
        head, _, described = body.partition("\nParameters\n----------\n")
        described = "".join(f"{name}\n    {text}\n" for name, text in usual.items() if text) + described
        public.__doc__ = f"{head}\nParameters\n----------\n{described}{DESCRIPTIONS}\nReturns\n{returns}"
    return documented(public)


def _run(draw: Callable[[], Drawn], is_own: bool, look: Look) -> Any:
    """`is_own` says that the figure is new, rather than the user's."""
    from .. import io

    _check(look, is_own)
    file, show = look["file"], look["show"]
    if file is not None:
        io.require_writable(file, overwrite=look["overwrite"])
    if show is None:
        show = is_own and file is None and not is_offscreen.get()
    # A figure that only goes to a file or a table would otherwise stay open in pyplot.
    is_unseen = look["as_table"] or (file is not None and not show)
    size, labels = chosen_size.set(look["figsize"]), chosen_labels.set(look["labels"])
    try:
        with offscreen() if is_unseen else nullcontext():
            drawn, table = draw()
    finally:
        chosen_size.reset(size)
        chosen_labels.reset(labels)
    if look["as_table"]:
        return table.reset_index(drop=True)
    panels = [drawn] if isinstance(drawn, Axes) else drawn
    _write_words(panels, is_own, look)
    fit_ticks(panels)
    if is_own and is_offscreen.get():  # nobody will change it, so saving need not lay it out again
        for panel in panels:
            panel.figure.figure.set_layout_engine(None)
    if file is not None:
        with io.atomic_write(file, overwrite=look["overwrite"]) as draft:
            PrintableFigure.savefig(cast(Any, panels[0].figure.figure), draft)
    if not show:
        return drawn
    import matplotlib.pyplot as plt

    plt.show()
    return None


def _check(look: Look, is_own: bool) -> None:
    size, file = look["figsize"], look["file"]
    if size is not None and not is_own:
        raise ValueError("`figsize` is for a new figure, but the one of `ax` has its size already.")
    if size is not None and not (np.shape(size) == (2,) and all(0 < side <= 100 for side in size)):
        raise ValueError(f"`figsize` must be a width and a height in inches, up to 100, not {size!r}.")
    if look["labels"] is not None and not isinstance(look["labels"], Mapping):
        raise TypeError("`labels` must map names to the words to show for them.")
    if file is not None and Path(file).suffix.lower()[1:] not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"`file` must end in .pdf, .svg, .png or another image format: {str(file)!r}.")
    if look["as_table"] and (file is not None or not is_own):
        raise ValueError("`as_table` draws nothing, so it takes no `file` or axes.")


def _write_words(panels: list[Axes], is_own: bool, look: Look) -> None:
    words = {name: cast(Any, look)[name] for name in ("title", "xlabel", "ylabel")}
    for name, texts in words.items():
        if texts is None:
            continue
        texts = [literal(text) for text in ([texts] if isinstance(texts, str) else texts)]
        if len(texts) not in (1, len(panels)):
            raise ValueError(
                f"This figure has {len(panels)} panel(s), but `{name}` holds {len(texts)} texts."
            )
        if name == "title" and is_own and len(texts) < len(panels) and texts[0]:
            panels[0].figure.suptitle(texts[0], color=INK)
            continue
        for panel, text in zip(panels, texts * (len(panels) // len(texts)), strict=True):
            if name == "title":
                panel.set_title(text, color=INK, pad=6 + _height_above(panel))
            else:
                getattr(panel, f"{name[0]}axis").label.set(text=text, size=SMALL + 1)


def _height_above(panel: Axes) -> float:
    """Of any legend over the axes, in points: a title goes above that."""
    if (legend := panel.get_legend()) is None or legend.get_window_extent().y0 < panel.bbox.y1 - 1:
        return 0
    return (legend.get_window_extent().y1 - panel.bbox.y1) * 72 / panel.figure.dpi


def tidy(table: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
    """A matrix with a row for each entry. The names are categories in the order in which they are drawn."""
    sides = [pd.Categorical(names, names.unique()) for names in (table.index, table.columns)]
    down, across = np.indices(table.shape).reshape(2, -1)
    return pd.DataFrame({rows: sides[0][down], columns: sides[1][across], values: table.to_numpy().ravel()})


def stacked(tables: Mapping[str, pd.DataFrame], name: str = "omic") -> pd.DataFrame:
    """The panels' tables as one, with a first column that names the panel."""
    return pd.concat(tables, names=[name]).reset_index(name)
