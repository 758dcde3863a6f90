"""What a fit read from each omic, and the same matrices again, from the same samples or new ones."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples
from .._surface.reading import Data, PerOmicName, modalities, over_samples, read_omic
from ..omics.cohort import Cohort, per_omic

NORMALISED = "normalised"  # the preprocessing of markers: depth removed and logs taken, where called for


class Source(NamedTuple):
    """The matrix is `X` if there is neither a layer nor an embedding."""

    layer: str | None = None
    use_rep: str | None = None
    preprocessing: str | None = None


def inputs_table(sources: Mapping[str, Source]) -> pd.DataFrame:
    """As stored: a row an omic, with "" for None."""
    rows = [(omic, *(value or "" for value in source)) for omic, source in sources.items()]
    return pd.DataFrame(rows, columns=["omic", *Source._fields], dtype=object)


def sources_of(table: pd.DataFrame) -> dict[str, Source]:
    rows = table[["omic", *Source._fields]].itertuples(index=False)
    return {str(omic): Source(*(value or None for value in values)) for omic, *values in rows}


def layers_read(data: Data, omics: Iterable[str], layer: PerOmicName) -> pd.DataFrame:
    """The inputs of a fit whose only choice is the option `layer`."""
    layers = per_omic(layer, modalities(data), "layer", None)
    return inputs_table({name: Source(layers[name]) for name in omics})


def read_like(
    data: Data,
    sources: Mapping[str, Source],
    layer: PerOmicName = None,
    mods: str | Sequence[str] | None = None,
) -> Cohort:
    """The fitted omics that `data` has, from the same layers unless `layer` says otherwise."""
    found = offered_omics(data, sources, mods)
    if not (shared := [name for name in sources if name in found and found[name].n_obs]):
        raise ValueError(
            f"These samples have the omics {examples(found, 10)}, but the fit used {examples(sources, 10)}."
        )
    asked = per_omic(layer, found, "layer", None)
    omics = {name: read_omic(name, found[name], chosen_layer(asked[name], sources[name])) for name in shared}
    return over_samples(data, omics)


def offered_omics(
    data: Data, sources: Mapping[str, Source], mods: str | Sequence[str] | None = None
) -> dict[str, AnnData]:
    """An AnnData stands for the one omic of a fit, whatever that was called."""
    found = modalities(data, mods)
    return dict.fromkeys(sources, data) if isinstance(data, AnnData) and len(sources) == 1 else found


def chosen_layer(asked: str | None, source: Source) -> str | None:
    """The fit's layer, unless the user names another or "X"."""
    layer = source.layer if asked is None else asked
    return None if layer == "X" else layer
