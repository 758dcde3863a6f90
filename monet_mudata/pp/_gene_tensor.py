"""The gene tensor as an AnnData with a layer an omic."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import results
from .._runtime.memory import require_memory
from ..inputs.controls import default_omics
from ..inputs.reading import Data, PerOmicName, modalities, read_cohort
from ..monti.estimator import Switch
from ..monti.gene_level import Mean
from ..monti.gene_maps import GeneChoice, respelt_maps
from ..monti.gene_tensor import fit_tensor, plan_tensor
from ..monti.stored import read_scaler, write_scaler
from ..results.monti import log_coverage
from ..runs.matrices import layers_read, read_like

KEY = results.GeneTensor.METHOD


def gene_tensor(
    data: Data,
    *,
    gene_maps: Mapping[str, Any] | None = None,
    mods: str | Sequence[str] | None = None,
    layer: PerOmicName = None,
    genes: GeneChoice = "measured",
    mean: Mean | Mapping[str, Mean] = "arithmetic",
    log: Switch = None,
    quantile: Switch = None,
    reference: AnnData | None = None,
) -> AnnData:
    """Bring every omic to the same genes, normalised and scaled to 0..1.

    :func:`monet_mudata.tl.monti` does this by itself. Call it to see the tensor, or to use it elsewhere.

    Parameters
    ----------
    data
        A MuData, or an AnnData for one omic. It is left as it is.
    gene_maps, mods, layer, genes, mean, log, quantile
        As in :func:`monet_mudata.tl.monti`.
    reference
        An earlier result of this function, whose fitted steps are applied instead of fitting new
        ones. Of the other options only `mods` and `layer` then apply.

    Returns
    -------
    anndata.AnnData
        Samples x genes, with

        `layers[omic]`
            That omic's values; NaN where it lacks the sample, the gene or the value.
        `var[omic]`
            Whether that omic covers the gene.
        `uns["gene_tensor"]`
            `gene_coverage` (for each omic, its genes and its preparation), `inputs` and `model`.
    """
    samples = np.arange(data.n_obs)
    if reference is None:
        cohort = read_cohort(data, mods=default_omics(data, mods), layer=layer)
        maps = respelt_maps(gene_maps, modalities(data))
        plan = plan_tensor(cohort, maps, genes, mean, log, quantile, strict=mods is not None)
        _require_room(len(plan.omics), data.n_obs, len(plan.links.genes))
        scaler, tensor = fit_tensor(cohort, samples, plan)
        coverage = scaler.coverage(cohort)
        log_coverage(coverage, len(scaler.genes))
        inputs = layers_read(data, scaler.omics, layer)
        result = results.GeneTensor(gene_coverage=coverage, inputs=inputs, model=write_scaler(scaler))
    else:
        result = results.read(reference, KEY, results.GeneTensor)
        scaler = read_scaler(result.model)
        cohort = read_like(data, result.sources, layer, mods)
        scaler.require_comparable(cohort)
        _require_room(len(scaler.omics), data.n_obs, len(scaler.genes))
        tensor = scaler.transform(cohort, samples)
    var = pd.DataFrame(scaler.covered().T, index=pd.Index(scaler.genes), columns=scaler.omics)
    made = AnnData(obs=data.obs.copy(), var=var, layers=dict(zip(scaler.omics, tensor, strict=True)))
    results.write(made, KEY, result)
    return made


def _require_room(n_omics: int, n_samples: int, n_genes: int) -> None:
    what = f"A tensor of {n_omics} omics x {n_samples:,} samples x {n_genes:,} genes"
    require_memory(4.0 * (n_omics + 4) * n_samples * n_genes, what, "Pass fewer samples or `genes`.")
