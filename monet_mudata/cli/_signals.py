"""Ctrl-C, a batch system's SIGTERM and a closed terminal's SIGHUP all end a command in the same way."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]
INTERRUPTED = 130
RETRY_SECONDS = 0.05


def say_interrupted(program: str) -> int:
    with suppress(OSError):  # after SIGHUP the terminal is gone
        print(f"{program}: interrupted", file=sys.stderr, flush=True)
    return INTERRUPTED


@contextmanager
def stopping_at_once(program: str) -> Iterator[None]:
    """For a time with nothing to clean up."""
    with _handled_by(lambda *_: os._exit(say_interrupted(program))):
        yield


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Raise KeyboardInterrupt, so that each open block removes what it has begun.

    The signal may land in a library that drops the exception or turns it into another. So it is sent again
    until the block has ended, and whatever ends the block then counts as the interruption.
    """
    ended, hook = threading.Event(), sys.unraisablehook
    received: list[int] = []

    def repeat() -> None:
        while not ended.wait(RETRY_SECONDS):
            signal.raise_signal(received[0])

    def interrupt(stop: int, _: object) -> None:
        if not received:
            received.append(stop)
            sys.unraisablehook = lambda _: None
            repeater.start()
        elif ended.is_set() or sys.exception():  # the cleaning up must not be cut short
            return
        raise KeyboardInterrupt

    repeater = threading.Thread(target=repeat, daemon=True)
    with _handled_by(interrupt):
        try:
            yield
        finally:
            ended.set()
            sys.unraisablehook = hook
            if received:
                repeater.join()
                raise KeyboardInterrupt


@contextmanager
def _handled_by(handler: Callable[[int, Any], object]) -> Iterator[None]:
    with ExitStack() as restoring:
        for stop in STOPS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(stop) not in (signal.SIG_IGN, None):  # nohup ignores SIGHUP
                restoring.callback(signal.signal, stop, signal.signal(stop, handler))
        yield
