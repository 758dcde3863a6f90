"""A figure as shapes, texts and images, which R/R/drawing.R puts on R's graphics device."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from .._runtime.offscreen import offscreen

POINTS_AN_INCH = 72
CURVE_STEPS_A_POINT = 4
MOST_PIXELS_A_SIDE = 4000
# Where R anchors a text, by matplotlib's alignment along it: level, or turned by 90 degrees.
ANCHORS = {"left": 0.0, "right": 1.0, "bottom": 0.0, "top": 1.0}


def draw(function: Callable[..., Any], options: dict[str, Any], device: dict[str, Any] | None) -> Any:
    """The figure for a device, with its `room` in pixels. Without one: its table, or None for a file."""
    with offscreen():
        drawn = function(**options)
    if device is None:
        return drawn if isinstance(drawn, pd.DataFrame) else None
    return record(np.ravel(np.asarray(drawn, dtype=object))[0].figure, **device)


def record(figure: Figure, room: np.ndarray, outlines: bool) -> dict[str, Any]:
    """Coordinates are points from the lower left. With `outlines`, letters are shapes and need no font."""
    inches = figure.get_size_inches()
    image_dpi = max(20.0, (np.minimum(room, MOST_PIXELS_A_SIDE) / inches).min())
    figure.set_dpi(POINTS_AN_INCH)
    recorder = _Recorder(inches * POINTS_AN_INCH, image_dpi, outlines)
    renderer: Any = MixedModeRenderer(figure, inches[0], inches[1], image_dpi, recorder)
    figure.draw(renderer)
    x, y = np.concatenate(recorder.corners).T
    items = pd.DataFrame(recorder.items)
    return {"size": recorder.size, "items": items, "x": x, "y": y, "images": recorder.images}


class _Recorder(RendererBase):
    """The base class turns markers, meshes and collections into calls of `draw_path`."""

    def __init__(self, size: np.ndarray, image_dpi: float, outlines: bool) -> None:
        super().__init__()
        self.size, self.image_dpi, self.outlines = size, image_dpi, outlines
        self.items: list[dict[str, Any]] = []
        self.corners: list[np.ndarray] = []
        self.images: list[dict[str, Any]] = []

    def flipy(self) -> bool:
        return False

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.size[0], self.size[1]

    def get_image_magnification(self) -> float:
        return self.image_dpi / POINTS_AN_INCH

    def _add(self, kind: str, gc: GraphicsContextBase, corners: Any, **look: Any) -> None:
        box = gc.get_clip_rectangle()
        clip = (0, 0, *self.size) if box is None else box.extents
        self.corners.append(np.reshape(corners, (-1, 2)))
        edges = dict(zip(("left", "bottom", "right", "top"), map(float, clip), strict=True))
        self.items.append({"kind": kind, "n": len(self.corners[-1])} | edges | look)

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        finer = transform + Affine2D().scale(CURVE_STEPS_A_POINT)
        parts = [
            np.asarray(part) / CURVE_STEPS_A_POINT for part in path.to_polygons(finer, closed_only=False)
        ]
        # R takes a missing point for the gap between two parts.
        apart = [np.vstack([part, [np.nan, np.nan]]) for part in parts]
        areas = [part for part in apart if len(part) > 3]
        if areas and rgbFace is not None and (fill := _color(gc, rgbFace)):
            self._add("area", gc, np.vstack(areas)[:-1], color=fill)
        if apart and gc.get_linewidth() > 0 and (stroke := _color(gc, gc.get_rgb())):
            style = {
                "dashed": float(gc.get_dashes()[1] is not None),
                "cap": gc.get_capstyle().replace("projecting", "square"),
            }
            self._add("line", gc, np.vstack(apart)[:-1], color=stroke, size=gc.get_linewidth(), **style)

    def draw_image(self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None) -> None:
        height, width = im.shape[:2]
        corners = [x, y] + np.array([[0, 0], [width, height]]) / self.get_image_magnification()
        self.images.append({"height": height, "width": width, "rgba": im[::-1].tobytes()})
        self._add("image", gc, corners, image=len(self.images))

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if self.outlines or ismath:
            super().draw_text(gc, x, y, s, prop, angle, ismath)
            return
        # The device's font has other widths, so the text is held by the end that was aligned.
        is_turned = angle != 0 and mtext is not None and mtext.get_rotation_mode() != "anchor"
        alignment = "center" if mtext is None else mtext.get_va() if is_turned else mtext.get_ha()
        anchor, turn = ANCHORS.get(alignment, 0.5), np.radians(angle)
        along = anchor * self.get_text_width_height_descent(s, prop, False)[0]
        style = {
            "size": prop.get_size_in_points(),
            "bold": float(prop.get_weight() == "bold"),
            "angle": angle,
        }
        place = [x + along * np.cos(turn), y + along * np.sin(turn)]
        self._add("text", gc, place, color=_color(gc, gc.get_rgb()), text=s, anchor=anchor, **style)


def _color(gc: GraphicsContextBase, rgba: Any) -> str | None:
    """None for what cannot be seen."""
    alpha = gc.get_alpha() if gc.get_forced_alpha() or len(rgba) == 3 else rgba[3]
    return to_hex((rgba[0], rgba[1], rgba[2], alpha), keep_alpha=True) if alpha > 0 else None
