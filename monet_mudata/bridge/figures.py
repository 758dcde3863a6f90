"""A figure as pixels for R's graphics device, or as a file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .._surface.offscreen import offscreen
from ..io import atomic_write

FILE_DPI = 300
MOST_PIXELS_A_SIDE = 4000


def draw(function: Callable[..., Any], options: dict[str, Any]) -> Figure:
    with offscreen():
        axes = function(**options)
    return np.ravel(np.asarray(axes, dtype=object))[0].figure


def as_pixels(figure: Figure, room: np.ndarray) -> dict[str, Any]:
    """RGBA rows of the figure in its own proportions, as large as fits `room`, a width and height."""
    figure.set_dpi(max(20.0, (np.minimum(room, MOST_PIXELS_A_SIDE) / figure.get_size_inches()).min()))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    return {"height": pixels.shape[0], "width": pixels.shape[1], "rgba": pixels.tobytes()}


def save(figure: Figure, file: str, overwrite: bool) -> None:
    kind = Path(file).suffix.lower().lstrip(".")
    if kind not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"`file` must end in .pdf, .svg, .png or another image format: {file!r}.")
    with atomic_write(file, overwrite=overwrite) as draft:
        figure.savefig(draft, format=kind, dpi=FILE_DPI)
