"""Figures for a page or for R, rather than for a screen."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

is_offscreen = ContextVar("is_offscreen", default=False)
are_panels_apart = ContextVar("are_panels_apart", default=False)


@contextmanager
def offscreen(panels_apart: bool = False) -> Iterator[None]:
    """Make figures that pyplot knows nothing of, so that they need no screen and no closing.

    With `panels_apart`, each panel is a figure of its own, for a page to arrange.
    """
    tokens = is_offscreen.set(True), are_panels_apart.set(panels_apart)
    try:
        yield
    finally:
        for token in tokens:
            token.var.reset(token)
