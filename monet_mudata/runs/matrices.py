"""The matrices that a fit read, again, from the same samples or new ones."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples
from ..inputs.reading import Data, PerOmicName, modalities, over_samples, read_omic
from ..omics.cohort import Cohort, per_omic
from ..results.inputs import Source, inputs_table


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
