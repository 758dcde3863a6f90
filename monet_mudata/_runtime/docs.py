"""The descriptions of the parameters that many public functions share."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

SHARED = {
    "data": "A MuData, or an AnnData for one omic.",
    "groupby": "The column of groups: modules, clusters or known subtypes.",
    "key": "The name of the result: its `key_added`, if one was given.",
    "key_added": "The name of the result.",
    "sample_key": (
        "The `obs` column of donors, whose rows are not independent. By default a column that is named or"
        " laid out like donors, if what is tested is constant within it. `False` counts every row."
    ),
    "max_q": "The largest q-value of a marker.",
    "max_samples": "The most samples to draw. Large groups are thinned first.",
    "rng": "A seed or a generator. The same seed gives the same result.",
    "n_jobs": "The number of threads or workers; by default all cores. It never changes the result.",
    "copy": "Return a copy with the result, and leave `data` as it is.",
    "ax": "The axes to draw on.",
    "options": "Those of :class:`monet_mudata.Monti`.",
}


def documented(function: F, shared: dict[str, str] = SHARED) -> F:
    """Complete a docstring's Parameters section from `SHARED`, in the order of the signature."""
    if function.__doc__ is None:  # under python -OO
        return function
    text = inspect.cleandoc(function.__doc__)
    found = re.fullmatch(r"(?s)(.*?)(?:Parameters\n-+\n(.*?)\n\n)?(Returns\n-+\n.*)", text)
    assert found is not None, f"{function.__name__} has no Returns section"
    head, own, tail = found.groups("")
    # An entry can describe several parameters, as in "groups, mods".
    entries = {
        name.lstrip("*"): entry
        for entry in re.split(r"\n(?=\S)", own)
        for name in entry.partition("\n")[0].split(", ")
    }
    for name, parameter in inspect.signature(function).parameters.items():
        stars = "**" if parameter.kind is parameter.VAR_KEYWORD else ""
        entries[name] = entries.pop(name, None) or f"{stars}{name}\n    {shared[name]}"
    described = "\n".join(dict.fromkeys(filter(None, entries.values())))
    function.__doc__ = f"{head}Parameters\n----------\n{described}\n\n{tail}"
    return function


def documented_for_run(function: F) -> F:
    """`documented`, for a function that takes a MONET run and no other grouping."""
    run = {"data": "An object on which :func:`monet_mudata.tl.monet` was run.", "groupby": "The run's key."}
    return documented(function, SHARED | run)
