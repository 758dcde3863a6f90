"""Whether a call may write its slots: only what an earlier call of the same kind wrote is replaced."""

from collections.abc import Iterable

from .._runtime.options import one_of
from ..inputs.reading import Axis, Data, modalities
from . import slots
from .record import Record

ADVICE = "which would be lost. Pass another `key_added`, or delete it."


def claim(
    data: Data,
    key: str,
    kind: type[Record],
    *,
    copy: bool,
    axis: Axis = "obs",
    omics: Iterable[str] = (),
    replace: bool = False,
) -> Data:
    """The object that a result goes into. Called before the work, so that a refusal costs nothing.

    With `replace`, another kind of result under `key` may go too.
    """
    if not isinstance(key, str) or not key or "/" in key:
        raise ValueError(f"The key {key!r} cannot be stored in h5mu: use a name without '/'.")
    one_of(axis, "axis", ("obs", "var"))
    modalities(data)
    if key in data.uns:
        _require_replaceable(data, key, kind.METHOD, axis, replace)
    require_free(data, key, axis, *kind.expected_slots(key, omics))
    return target(data, copy)


def target(data: Data, copy: bool) -> Data:
    """`data` or its copy, whichever is to be changed."""
    if copy:
        if data.isbacked:
            raise ValueError(
                "A file-backed object cannot be copied. Leave copy=False: the file stays as it is."
            )
        return data.copy()
    if data.is_view:
        raise ValueError(
            "This is a view of another object, which would not get the result. "
            "Call .copy() on it first, or pass copy=True."
        )
    return data


def require_other_key(groupby: str, key: str) -> None:
    if groupby == key:
        raise ValueError(
            f"The result would overwrite the groups in obs[{groupby!r}]. Choose another `key_added`."
        )


def _require_replaceable(data: Data, key: str, method: str, axis: Axis, replace: bool) -> None:
    earlier = slots.method_of(data, key)
    if earlier is None:
        raise ValueError(f"uns[{key!r}] holds something else, {ADVICE}")
    if earlier != method and not replace:
        held = f"a result of mm.tl.{earlier}"
    elif slots.axis_of(data.uns[key]) != axis:
        held = f"a result about {'samples' if axis == 'var' else 'features'}"
    else:
        return
    raise ValueError(f"uns[{key!r}] holds {held}, which would be lost. Pass another `key_added`.")


def require_free(data: Data, key: str, axis: Axis, columns: Iterable[str], arrays: Iterable[str]) -> None:
    """Refuse a slot that is the user's or another result's."""
    for container, names, noun in ((axis, columns, "a column"), (f"{axis}m", arrays, "an array")):
        owners = slots.owners(data, container)
        for name in names:
            owner = owners.get(name)
            if (
                name not in getattr(data, container)
                or owner == key
                or (container == "obsm" and is_on_loan(data, name))
            ):
                continue
            if owner is not None:
                raise ValueError(
                    f"{container}[{name!r}] is part of the result uns[{owner!r}], and would be lost. "
                    "Pass another `key_added`."
                )
            # A record's own arrays stay behind when the user deletes it from `uns`.
            if container == axis or not name.startswith(slots.per_sample(key, "")):
                raise ValueError(f"{container}[{name!r}] is {noun} of your own, {ADVICE}")


def is_on_loan(data: Data, array: str) -> bool:
    """Whether `obsm[array]` is an embedding that a transfer of labels left under its reference's name."""
    owner = slots.owners(data, "obsm").get(array)
    params = data.uns[owner].get("params", {}) if owner and slots.method_of(data, owner) == "classify" else {}
    return "labels" in params and array == slots.embedding(params["reference_key"])


def users_columns(data: Data) -> list[str]:
    """The columns of `obs` that no result wrote."""
    owners = slots.owners(data, "obs")
    return [column for column in data.obs.columns if column not in owners]
