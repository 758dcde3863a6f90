"""Coarser and finer modules around a run's own."""

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented, documented_for_run
from .._runtime.messages import logger
from .._runtime.options import whole_number
from .._runtime.parallel import one_blas_thread
from .._runtime.seeds import Seed, as_seed
from ..inputs.reading import Data
from ..monet.levels import MEASURES, Hierarchy, Level
from ..omics.space import Space
from ..results.groupings import read_groups
from ..runs.refitting import restore_input
from ..stats.numerals import ALPHA
from ..stats.stability import match_modules, span
from ._monet import store_run


@documented_for_run
def levels(
    data: Data,
    groupby: str = "monet",
    *,
    n_resamples: int = 5,
    rng: Seed = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Join and divide a run's modules into up to eight nested levels, each with its evidence.

    One level is the run's own. Lonely samples are lonely in all. A finer level may cut a continuum: its
    share of gaps says whether it does. A Gaussian copy of the data shows what no groups would score.

    Parameters
    ----------
    data
        A MuData or AnnData with modules of samples from `mm.tl.monet`, under the adaptive weighting.
    n_resamples
        How often the levels are found again on 80% of the samples.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns["<groupby>_levels"]`: see `mm.get.levels` and
    `mm.get.level_evidence`.
    """
    key = results.Levels.key_for(groupby)
    data = results.claim(data, key, results.Levels, copy=copy)
    seed, n_resamples = as_seed(rng), whole_number(n_resamples, "n_resamples", 1)
    params = (run := results.read(data, groupby, results.MonetResult)).params
    if params["weighting"] != "adaptive" or params["axis"] != "obs":
        raise ValueError(f"Levels need modules of samples under the adaptive weighting, unlike {groupby!r}.")
    groups = read_groups(data, groupby).cat
    labels, omics = groups.codes.to_numpy(int), []
    if labels.max() < 0:
        logger.warning(f"{groupby!r} has no modules to join or divide, so its one level is empty.")
        none = pd.DataFrame(columns=["parent", "stability", "separation", "p_value"], dtype=float)
        measures = pd.DataFrame(np.nan, [0], MEASURES + [f"null_{name}" for name in MEASURES])
        finest, found, chosen = labels, [Level(none, np.empty((0, 0)), np.empty((0, 0)))], None
    else:
        estimator, source = restore_input(data, groupby)
        with one_blas_thread:
            views, settings, order, _ = estimator.set_params(n_jobs=n_jobs).prepare(source.cohort)
            omics, ignored = [view.name for view in views], list(params.get("ignored", ()))
            trust = [view.reliability * (view.name not in ignored) for view in views]
            space, weights = Space.of(views, len(labels)), settings.omic_weights * trust
            own = Space.of([view.own or view for view in views], len(labels)) if settings.tissue else None
            hierarchy = Hierarchy(space, weights, settings, np.random.default_rng(seed), own)
            del views, space
            branches = run.modules.reindex(groups.categories, columns=["branch"])["branch"].astype(object)
            finest, found, measures, chosen = hierarchy.find(
                labels[order], list(branches.fillna("")), n_resamples
            )
        finest = finest[np.argsort(order)]
    names = [f"L{number}" for number in range(1, len(found) + 1)]
    record = results.Levels(
        table=_by_level(names, found, labels.max() + 1).join(measures),
        modules=_by_module(names, found, finest, omics),
        consensus={name: level.consensus for name, level in zip(names, found, strict=True)},
        chosen=chosen,
        finest=(finest[:, None] + 1).astype(np.int32),
        params={"groupby": groupby, "n_resamples": n_resamples, "rng": seed},
    )
    results.write(data, key, record)
    counts = ", ".join(map(str, record.table["n_modules"]))
    choice = "" if chosen is None else f" Its resamples chose {span(pd.Series(chosen), 'd')}."
    logger.info(f"Levels of {counts} modules; {record.default} is the run's own.{choice}")
    return data if copy else None


def _by_level(names: list[str], found: list[Level], own_count: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "level": name,
            "n_modules": len(level.modules),
            "is_default": len(level.modules) == own_count,
            "separation": level.modules["separation"].median(),
            "gap_share": (level.modules["p_value"] <= ALPHA).mean(),
        }
        for name, level in zip(names, found, strict=True)
    )


def _by_module(names: list[str], found: list[Level], finest: np.ndarray, omics: list[str]) -> pd.DataFrame:
    tables, sizes = {}, np.bincount(finest[finest >= 0], minlength=len(found[-1].modules))
    for name, level in zip(names[::-1], found[::-1], strict=True):
        aucs = pd.DataFrame(level.aucs, columns=[f"auc_{omic}" for omic in omics])
        tables[name] = level.modules.join(aucs)
        tables[name].insert(1, "size", sizes)
        sizes = np.bincount(level.modules["parent"].to_numpy(int), sizes).astype(int)
    return pd.concat(tables, keys=names, names=["level"]).reset_index("level").reset_index(drop=True)


@documented
def use_level(
    data: Data,
    level: str,
    *,
    key: str = "monet",
    key_added: str | None = None,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Make a level a MONET result of its own, with coverage, scores, probabilities and a model.

    The run is repeated with the level's modules as its clusters. Samples near a boundary may move or become
    lonely, the more so where no gap parts the modules; the log counts them. The modules are named afresh by
    falling size. `mm.get.levels` gives the level's labels as they are.

    Parameters
    ----------
    data
        A MuData or AnnData with a result of `mm.tl.levels`.
    level
        The level's name, such as `"L5"`.
    key
        The key of the MONET run.
    key_added
        The key of the new result; by default `"<key>_<level>"`. With `key` itself, the run and its levels
        are replaced.

    Returns
    -------
    The copy if `copy`, else None. Writes the slots of `mm.tl.monet`.
    """
    codes = results.read(data, results.Levels.key_for(key), results.Levels).codes(level)
    if (count := len(np.unique(codes[codes >= 0]))) < 2:
        raise ValueError(f"Level {level!r} has fewer than two modules.")
    estimator, source = restore_input(data, key)
    key_added = f"{key}_{level}" if key_added is None else key_added
    data = results.claim(data, key_added, results.MonetResult, copy=copy, omics=source.cohort.omics)
    estimator.set_params(n_modules=count, resolution=1.0, n_jobs=n_jobs).fit(source.cohort, init=codes)
    store_run(data, key_added, estimator, source, "obs", {"level": level})
    labels = read_groups(data, key_added).cat.codes.to_numpy(int)
    stayed = match_modules(codes, labels, codes.max() + 1)[1][codes >= 0]
    logger.info(f"{np.count_nonzero(~stayed):,} of {len(stayed):,} samples left their module of {level}.")
    return data if copy else None
