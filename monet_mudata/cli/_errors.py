"""The library's errors, worded for the command line."""

import re
from collections.abc import Collection

FLAG_OF_OPTION = {"rng": "--seed", "key_added": "--key", "n_folds": "--cv"}


def describe(error: Exception, flags: Collection[str]) -> str:
    """One message, in which an option such as `n_modules` is spelt as the command's own flag."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else error.strerror
    if isinstance(error, MemoryError) and not str(error):
        return "Out of memory."
    if not isinstance(error, ValueError | TypeError | OSError | MemoryError | ImportError):
        return f"{type(error).__name__}: {error} (--debug shows where)"

    def as_flag(option: re.Match[str]) -> str:
        spellings = ["--" + option[1].replace("_", "-"), FLAG_OF_OPTION.get(option[1], "")]
        return next((flag for flag in spellings if flag in flags), option[0])

    return re.sub(r"`(\w+)`", as_flag, str(error))
