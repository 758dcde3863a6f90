"""One request from R, and its reply: the value or the error, and all that was said on the way.

Nothing here signals an R condition, since a handler would jump over Python's frames. R replays them.
"""

import json
import logging
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from tqdm import tqdm

from .._runtime.messages import logger
from . import r_memory, tasks, wire
from .wording import in_r

Message = tuple[str, list[bytearray]]
RFunction = Callable[[Message], Any]

# What users of R can do nothing about. R's NA is a NaN that NumPy calls invalid when it narrows it.
HIDDEN_CATEGORIES = (
    DeprecationWarning,
    PendingDeprecationWarning,
    FutureWarning,
    ImportWarning,
    ResourceWarning,
)
HIDDEN_MESSAGE = "invalid value encountered in cast"

tqdm.monitor_interval = 0  # its thread would write to R's console, which only R's own thread may do


def serve(request: str, weighting: RFunction | None = None) -> Message:
    """Answer a request whose vectors lie in R's memory. `weighting` is the user's R function, if any."""
    try:
        return answer(*_borrowed(request), weighting)
    finally:
        r_memory.give_back()


def _borrowed(message: str) -> tuple[wire.Node, list[memoryview]]:
    parsed = json.loads(message)
    return parsed["tree"], [r_memory.borrow(address) for address in parsed["addresses"]]


def answer(tree: wire.Node, buffers: Sequence[Any], weighting: RFunction | None = None) -> Message:
    said: list[dict[str, str]] = []
    values: dict[str, Any] = {}
    try:
        with _listening(said, values):
            request = wire.decode(tree, buffers)
            values |= request["values"]
            logger.setLevel(logging.INFO if request["verbose"] else logging.WARNING)
            if weighting is not None:
                values["arguments"]["weighting"] = _calling(weighting)
            value = getattr(tasks, request["task"])(**values)
            return _packed({"value": value, "said": said})
    except KeyboardInterrupt:
        return _packed({"interrupted": True})
    except Exception as error:
        failure = {
            "message": in_r(str(error) or type(error).__name__, values),
            "type": type(error).__name__,
            "traceback": traceback.format_exc(),
        }
        return _packed({"error": failure, "said": said})


def _packed(value: Any) -> Message:
    buffers: list[bytearray] = []
    return json.dumps(wire.encode(value, buffers)), buffers


def _calling(function: RFunction) -> Callable[[np.ndarray], Any]:
    home = threading.current_thread()

    def weighting(values: np.ndarray) -> Any:
        if threading.current_thread() is not home:
            raise RuntimeError("An R function can only be called from R's own thread.")
        reply = wire.decode(*_borrowed(function(_packed(values.astype(float)))))
        if reply.get("interrupted"):
            raise KeyboardInterrupt
        if "error" in reply:
            raise ValueError(f"The `weighting` function failed: {reply['error']!r}")
        return reply["weights"]

    return weighting


class _Listener(logging.Handler):
    def __init__(self, said: list[dict[str, str]], values: dict[str, Any]) -> None:
        super().__init__()
        self.said, self.values = said, values

    def emit(self, record: logging.LogRecord) -> None:
        self.note("warning" if record.levelno >= logging.WARNING else "message", record.getMessage())

    def note(self, kind: str, text: str) -> None:
        if (entry := {"kind": kind, "text": in_r(text, self.values)}) not in self.said:
            self.said.append(entry)


@contextmanager
def _listening(said: list[dict[str, str]], values: dict[str, Any]) -> Iterator[None]:
    listener, handlers, level = _Listener(said, values), logger.handlers, logger.level
    logger.handlers = [listener]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.filterwarnings("ignore", HIDDEN_MESSAGE)
            for category in HIDDEN_CATEGORIES:
                warnings.simplefilter("ignore", category)
            warnings.showwarning = lambda message, *_, **__: listener.note("warning", str(message))
            yield
    finally:
        logger.handlers = handlers
        logger.setLevel(level)
