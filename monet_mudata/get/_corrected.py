"""An omic's values without a run's batches and covariates."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import results
from .._runtime.docs import documented_for_run
from .._runtime.memory import require_memory
from ..inputs.reading import Data, modalities
from ..inputs.unscaled import unscaled_layer
from ..omics.normalise import LOGGED
from ..results.inputs import NORMALISED, Source
from ..runs.corrected import normalised_like_run


@documented_for_run
def corrected(
    data: Data, omic: str | None = None, key: str = "monet", *, layer: str | None = None
) -> AnnData:
    """An omic's normalised values without the run's batches and covariates, for figures and other tools.

    Each feature's effects are estimated within the modules and the protected columns, whose differences thus
    stay. Tests need the uncertainty of that estimate: give them the uncorrected values and the design.

    Parameters
    ----------
    omic
        Its name. It may be left out if there is only one.
    layer
        The layer to read, or ``"X"``. By default the run's own, or the one that ``X`` was scaled from.

    Returns
    -------
    anndata.AnnData
        The omic's samples and features, with their ``obs`` and ``var``, and the modules in ``obs[key]``.
        Counts are free of depth and logged, and stay sparse.
    """
    result, omics = results.read(data, key, results.MonetResult), modalities(data, omic)
    if len(omics) > 1 or result.params["axis"] != "obs":
        raise ValueError(f"This takes modules of samples, and one `omic` of {', '.join(modalities(data))}.")
    [(name, adata)] = omics.items()
    read = result.sources.get(name, Source())
    chosen = (read.layer or unscaled_layer(name, adata)) if layer is None else None if layer == "X" else layer
    is_as_given = chosen == read.layer and read.use_rep is None and read.preprocessing not in (None, *LOGGED)
    source = Source(chosen, preprocessing=None if is_as_given else NORMALISED)
    found = normalised_like_run(data, key, name, source)[0].omics[name]
    if not found.is_sparse:
        require_memory(
            8.0 * np.prod(found.values.shape), f"Correcting all of {name!r}", "Take fewer features."
        )
    values = found.rows(np.arange(adata.n_obs))
    annotations = adata.raw if chosen == ".raw" else adata
    return AnnData(
        values,
        pd.DataFrame(adata.obs).assign(**{key: data.obs[key].reindex(adata.obs_names)}),
        annotations.var.copy(),
    )
