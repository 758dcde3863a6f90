"""Where each sample lies: its section and its coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from .._runtime.messages import examples
from .._runtime.options import as_list
from ..omics.cohort import Cohort
from .columns import as_labels, as_numbers
from .names import looks_like
from .reading import Data, all_columns, entry, has_column, modalities, read_column

SectionKey = str | Literal[False] | None
# Sections lie on one another if over this share of samples repeats a place, or is nearest to another section.
MOST_OVERLAP = 0.2
MOST_CHECKED = 2000


class Layout(NamedTuple):
    """The names under which the data hold their places. Without `coordinates` there are none."""

    coordinates: Sequence[str] = ()  # a key of `obsm`, or columns of `obs`
    sections: SectionKey = None

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> "Layout":
        sections = params.get("section_key")
        names = list(map(str, np.ravel(params.get("spatial_key", ()))))
        return cls(names, sections if sections is None or isinstance(sections, str) else False)

    def to_params(self) -> dict[str, Any]:
        sections = {} if self.sections is None else {"section_key": self.sections}
        return (
            {"spatial_key": np.array(self.coordinates, dtype=object)} | sections if self.coordinates else {}
        )

    def overridden(self, spatial_key: str | Sequence[str] | None, section_key: SectionKey) -> "Layout":
        coordinates = self.coordinates if spatial_key is None else as_list(spatial_key)
        return Layout(coordinates, self.sections if section_key is None else section_key)

    def present_in(self, query: Data) -> "Layout":
        """New samples without the column of sections are taken for one section, if they look like one."""
        return self._replace(sections=None) if self.sections and not _column(query, self.sections) else self

    def read(self, data: Data) -> tuple[np.ndarray, pd.Series]:
        """Over `obs`: the coordinates, and the sections as labels."""
        if len(self.coordinates) > 1:
            found = np.column_stack([as_numbers(read_column(data, name)) for name in self.coordinates])
        else:
            found = _from_obsm(data, self.coordinates[0])
        if found.shape[1] not in (2, 3):
            raise ValueError(
                f"Coordinates have 2 or 3 columns, not {found.shape[1]}: {examples(self.coordinates)}."
            )
        if not self.sections:
            return found, pd.Series(
                pd.Categorical.from_codes(np.zeros(data.n_obs, int), [""]), data.obs_names
            )
        return found, as_labels(read_column(data, _column(data, self.sections) or self.sections))

    def places(self, data: Data, is_needed: np.ndarray) -> np.ndarray:
        """Checked, and as `Tissue.of` takes them."""
        coordinates, sections = self.read(data)
        for is_bad, fault in (
            (
                ~np.isfinite(coordinates).all(axis=1),
                f"Coordinates ({examples(self.coordinates)}) are missing or infinite",
            ),
            (sections.isna().to_numpy(), f"The section ({self.sections!r}) is missing"),
        ):
            if len(bad := data.obs_names[is_bad & is_needed]):
                raise ValueError(f"{fault} for {examples(bad)}. Fill them in, or remove those samples.")
        places = np.column_stack([sections.cat.codes, coordinates])
        remedy = "If they are of several sections, name the column of sections with `section_key`."
        if (share := pd.DataFrame(places[is_needed]).duplicated().mean()) > MOST_OVERLAP:
            raise ValueError(f"{share:.0%} of the samples lie on the very place of another. {remedy}")
        if self.sections is None and (column := _overlapping(data, coordinates, np.flatnonzero(is_needed))):
            raise ValueError(
                f"Samples of different {column!r} lie among each other. {remedy} If all are of one, "
                "pass section_key=False."
            )
        return np.where(is_needed[:, None], places, np.nan)

    def applied(self, data: Data, cohort: Cohort) -> Cohort:
        """The cohort, over `obs`, whose omics carry their places."""
        if not self.coordinates:
            return cohort
        places = self.places(
            data, np.bincount(np.concatenate([*cohort.positions.values()]), minlength=data.n_obs) > 0
        )
        return cohort.with_omics(
            {
                name: replace(omic, terms=replace(omic.terms, places=places[cohort.positions[name]]))
                for name, omic in cohort.omics.items()
            }
        )


def _column(data: Data, name: str) -> str | None:
    """The column of `obs`, or else an omic's own."""
    names = (name, *(f"{omic}:{name}" for omic in modalities(data)))
    return next((each for each in names if has_column(data, each)), None)


def _from_obsm(data: Data, key: str) -> np.ndarray:
    """The object's own, or else each sample's from the first omic that has it."""
    holders = [data] if key in data.obsm else [each for each in modalities(data).values() if key in each.obsm]
    found = None
    for holder in holders or [data]:
        values = np.asarray(entry(holder.obsm, key, "obsm (of the object or of any omic)"), dtype=float)
        table = pd.DataFrame(values.reshape(holder.n_obs, -1), holder.obs_names)
        table = table if holder is data else table.reindex(data.obs_names)
        found = table if found is None else found.fillna(table)
    return np.asarray(found)


def _overlapping(data: Data, coordinates: np.ndarray, rows: np.ndarray) -> str | None:
    """A column that is named as sections are, and whose groups share the same ground."""
    named = data.uns.get("spatialdata_attrs", {}).get("region_key")
    columns = [
        name for name in all_columns(data) if name == named or looks_like(name, "section", "batch", "donor")
    ]
    if not columns or len(rows) < 2:
        return None
    drawn = rows[:: 1 + len(rows) // MOST_CHECKED]
    nearest = rows[KDTree(coordinates[rows], balanced_tree=False).query(coordinates[drawn], 2)[1]]
    for name in columns:
        codes, levels = pd.factorize(read_column(data, name))
        # A column that names single samples, as "sample_id" may, holds no sections.
        if (
            len(levels) < len(codes) / 10
            and np.mean(codes[nearest[:, 0]] != codes[nearest[:, 1]]) > MOST_OVERLAP
        ):
            return name
    return None
