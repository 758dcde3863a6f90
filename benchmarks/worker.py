"""Time one feature or method in this process: a warm-up, then each input, from the smallest.

worker.py feature NAME FILE...
worker.py method NAME TIME_LIMIT LABELS FILE...
"""

import json
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from features import FEATURES, tensor
from methods import DECOMPOSITIONS, METHODS, PEERS, complete_samples
from mudata import MuData

import monet_mudata as mm


def record(**row: object) -> None:
    with Path(os.environ["BENCHMARK_RESULTS"]).open("a") as results:
        print(json.dumps(row), file=results)


def timed(call: Callable[[MuData], Any], mdata: MuData, time_limit: float = 0) -> tuple[Any, dict]:
    # With no handler the alarm ends the process, even inside compiled code.
    signal.setitimer(signal.ITIMER_REAL, time_limit)
    start = time.perf_counter()
    answer = call(mdata)
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return answer, {"seconds": seconds, "maxrss": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}


def time_feature(name: str, *files: str) -> None:
    for turn, file in enumerate([files[0], *files]):
        os.chdir(Path(file).parent)
        _, cost = timed(FEATURES[name].python, mm.io.read_h5mu(file))
        if turn:
            record(**cost)


def time_method(name: str, time_limit: str, labels: str, *files: str) -> None:
    method = METHODS[name]
    method.warm_up(_read(files[0], name))
    for file in files:
        mdata = _read(file, name)
        answer, cost = timed(method.run, mdata, float(time_limit))
        if name in DECOMPOSITIONS:
            record(**cost, score=_relative_error(mdata, answer))
        else:
            found = pd.Series(answer, index=mdata.obs_names)
            record(**cost, score=_ari(mdata, found, json.loads(labels)), n_groups=found.nunique())


def _read(file: str, method: str) -> MuData:
    mdata = mm.io.read_h5mu(file)
    if method not in PEERS:
        return mdata
    samples = complete_samples(mdata)
    if all(omic.obs_names.equals(mdata.obs_names) for omic in mdata.mod.values()):
        return mdata
    aligned = MuData({name: omic[samples].copy() for name, omic in mdata.mod.items()})
    aligned.obs = mdata.obs.loc[samples]
    return aligned


def _ari(mdata: MuData, found: pd.Series, labels: Sequence[str]) -> float | None:
    """On the labelled samples that have every omic, with each lonely one as a cluster of its own."""
    from sklearn.metrics import adjusted_rand_score

    column = next((name for name in labels if name in mdata.obs), None)
    if column is None or (truth := mdata.obs.loc[complete_samples(mdata), column].dropna()).empty:
        return None
    codes = pd.factorize(found[truth.index])[0]
    return adjusted_rand_score(pd.factorize(truth)[0], np.where(codes < 0, -1 - np.arange(len(codes)), codes))


def _relative_error(mdata: MuData, decomposition: Any) -> float:
    values = tensor(mdata)
    return float(np.linalg.norm(values - decomposition.to_tensor()) / np.linalg.norm(values))


if __name__ == "__main__":
    if sys.argv[1] == "feature":
        time_feature(*sys.argv[2:])
    else:
        time_method(*sys.argv[2:])
