"""Dataclasses of arrays as the dicts that h5mu stores."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

T = TypeVar("T")


def to_plain(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def from_plain(kind: type[T], plain: Mapping[str, Any]) -> T:
    return kind(**{field.name: plain[field.name] for field in fields(kind)})  # type: ignore[arg-type]
