"""Omics put together as a MuData, in the same way under every version of mudata."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import mudata
import pandas as pd
from anndata import AnnData
from mudata import MuData


class Refusal(ValueError):
    """A sound file that holds something else than omics of shared samples."""


@contextmanager
def plain_mudata() -> Iterator[None]:
    """Keep mudata from copying the omics' columns into `obs`, and from warning of shared gene names."""
    set_options = getattr(mudata, "set_options", None)  # mudata 0.4 never copies them
    with warnings.catch_warnings(), set_options(pull_on_update=False) if set_options else nullcontext():
        warnings.filterwarnings("ignore", message=".*(var_names|Variable names) (are|is) ")
        yield


def named_omic(values: Any, samples: Any, features: Any) -> AnnData:
    with plain_mudata():
        return AnnData(values, pd.DataFrame(index=samples), pd.DataFrame(index=features))


def assemble(omics: Mapping[str, AnnData], obs: pd.DataFrame | None = None) -> MuData:
    """A MuData over the union of the omics' samples, with the columns of `obs` matched by name."""
    with plain_mudata():
        mdata = MuData(dict(omics))
    if obs is not None:
        mdata.obs = obs.reindex(mdata.obs_names)
    return mdata
