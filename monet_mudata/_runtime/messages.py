"""Log lines and progress bars."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


class _CurrentStderr(logging.Handler):
    """Looks the stream up each time, since notebooks and R swap it after import."""

    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=sys.stderr)


logger = logging.getLogger("monet_mudata")
logger.addHandler(_CurrentStderr())
logger.propagate = False
if logger.level == logging.NOTSET:
    logger.setLevel(logging.INFO)


def progress(items: Iterable[T], label: str | None, total: int | None = None) -> Iterable[T]:
    """Show a bar once the work has lasted two seconds; never without a label or when silenced."""
    silent = label is None or not logger.isEnabledFor(logging.INFO)
    return tqdm(items, desc=label, total=total, delay=2, leave=False, disable=silent)


def examples(names: Iterable[object], most: int = 3) -> str:
    """The first few names, quoted, for a message."""
    listed = list(names)
    shown = ", ".join(repr(str(name)) for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
