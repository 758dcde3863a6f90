"""A real Dask cluster on loopback gives the results of a local run."""

import os
import time
import uuid
from contextlib import contextmanager, nullcontext

import anndata as ad
import awkward_cohorts
import joblib
import mudata as md
import numpy as np
import pandas as pd
import pytest
import zarr

import monet_mudata as mm
from monet_mudata._runtime import deferred, parallel
from monet_mudata._runtime.parallel import run_tasks
from monet_mudata.cli import main
from monet_mudata.omics import matrix

distributed = pytest.importorskip("distributed")


@contextmanager
def local_cluster(n_workers, processes):
    import dask

    # A scheduler always has an HTTP server, here on loopback and with no routes.
    quiet = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}
    with (
        dask.config.set(quiet),
        distributed.LocalCluster(
            n_workers=n_workers,
            processes=processes,
            protocol="tcp://",
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster, set_as_default=processes) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with local_cluster(2, processes=True) as client:
        yield client


def on_cluster(client):
    client.wait_for_workers(2, timeout=60)
    return joblib.parallel_config(backend="dask")


def test_large_inputs_reach_each_worker_once(client):
    class Large:
        def __init__(self):
            self.values = np.arange(1_000_000)

        def __setstate__(self, state):
            self.__dict__.update(state, copy=uuid.uuid4().hex)

    def task(index, large):
        return os.getpid(), large.copy, large.values[index]

    with on_cluster(client):
        found = pd.DataFrame(run_tasks(task, range(40), Large()), columns=["pid", "copy", "value"])
    assert list(found["value"]) == list(range(40))
    assert os.getpid() not in set(found["pid"])
    assert (found.groupby("pid")["copy"].nunique() == 1).all()


def test_an_error_in_a_task_arrives_as_it_is(client):
    with on_cluster(client), pytest.raises(ValueError, match="invalid literal"):
        run_tasks(int, ["1", "one"])


def test_nested_tasks_stay_on_their_worker(client):
    def task(_):
        return {os.getpid(), *run_tasks(lambda _: os.getpid(), range(4))}

    with on_cluster(client):
        assert [len(pids) for pids in run_tasks(task, range(4))] == [1] * 4


@pytest.fixture
def cohort():
    return mm.datasets.simulated_nested_modules()


def assert_same_modules(found, expected):
    pd.testing.assert_series_equal(found.obs["monet"], expected.obs["monet"], check_categorical=False)
    np.testing.assert_array_equal(found.obsm["monet_scores"], expected.obsm["monet_scores"])


def count_tasks(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


@pytest.mark.parametrize("weighting", ["adaptive", "consensus"])
def test_modules_equal_a_local_run(client, cohort, weighting):
    before = count_tasks(client)
    with on_cluster(client):
        found = mm.tl.monet(cohort, weighting=weighting, copy=True)
    assert count_tasks(client) > before + 15
    assert_same_modules(found, mm.tl.monet(cohort, weighting=weighting, copy=True))


def test_resamples_folds_and_ranks_equal_a_local_run(client):
    def analyses(mdata):
        mm.tl.stability(mdata, n_resamples=3)
        yield mm.get.stability(mdata)
        yield mm.tl.monti_cv(mdata, "subtype", rank=4, n_folds=3)
        yield mm.tl.monti_rank(mdata, ranks=[2, 4], n_runs=2, n_folds=2)

    mdata = awkward_cohorts.cohort()
    mm.tl.monet(mdata)
    expected = list(analyses(mdata))
    counts = [count_tasks(client)]
    with on_cluster(client):
        for found, local in zip(analyses(mdata), expected, strict=True):
            pd.testing.assert_frame_equal(found, local, check_exact=True)
            counts.append(count_tasks(client))
    assert (np.diff(counts) > 2).all()


@pytest.fixture
def cells(monkeypatch):
    """Counts in several blocks, beside antibodies that only some of the cells have."""
    monkeypatch.setattr(matrix, "BLOCK_VALUES", 2**16)
    mdata = mm.datasets.simulated_cells(1500, n_genes=300)
    rna, protein = mdata.mod.values()
    mdata = md.MuData({"rna": rna, "protein": protein[100:].copy()})
    mdata.obs["batch"] = np.random.default_rng(0).choice(["a", "b"], mdata.n_obs)
    return mdata


def read_lazily(mdata, path):
    mdata["rna"].write_zarr(path)
    lazy = mdata.copy()
    lazy["rna"].X = ad.experimental.read_elem_lazy(zarr.open(path, mode="r")["X"], chunks=(350, -1))
    return lazy


def test_a_store_read_lazily_gives_the_results_of_memory(client, cells, tmp_path):
    def analyses(mdata):
        mm.tl.monet(mdata)
        yield pd.DataFrame(mdata.obsm["monet_scores"]).assign(monet=mdata.obs["monet"].to_numpy())
        for batch_key in (None, "batch"):
            mm.tl.markers(mdata, batch_key=batch_key)
            yield mm.get.markers(mdata).sort_values(["group", "omic", "feature"], ignore_index=True)
        mm.tl.classify(mdata, reference, key_added="called")
        yield mdata.obs.filter(like="called")

    lazy, reference = read_lazily(cells, tmp_path / "rna.zarr"), mm.tl.monet(cells, copy=True)
    for found, local in zip(analyses(lazy), analyses(cells), strict=True):
        pd.testing.assert_frame_equal(found, local, atol=1e-4)


def test_blocks_follow_the_chunks_and_are_converted_and_reduced_on_the_workers(client, cells, tmp_path):
    rna = read_lazily(cells, tmp_path / "rna.zarr")["rna"]
    omic = matrix.Omic("rna", rna.X, rna.obs_names, rna.var_names)
    omic = omic.computed(lambda block, _: block.sign() * os.getpid(), omic.features, is_sparse=True)
    work = [deferred.Deferred(lambda block: (os.getpid(), block.max()), each) for _, each in omic.blocks()]
    processes = np.array(list(deferred.results(work)))
    assert [span.stop for span, _ in omic.blocks()] == [350, 700, 1050, 1500]
    assert set(processes.ravel()) <= set(client.run(os.getpid).values())


def test_a_bad_value_on_a_worker_is_named(client, cells, tmp_path):
    cells["rna"].X = cells["rna"].X.astype(np.float32)
    cells["rna"].X[1234, cells["rna"].X[1234].indices[0]] = np.inf
    with pytest.raises(ValueError, match=f"sample {cells.obs_names[1234]!r} is infinite"):
        mm.tl.monet(read_lazily(cells, tmp_path / "rna.zarr"))


def test_a_killed_worker_changes_nothing(client, cohort, tmp_path):
    class KillOnce(distributed.WorkerPlugin):
        def setup(self, worker):
            self.n_started = 0

        def transition(self, key, start, finish, **_):
            self.n_started += finish == "executing"
            if self.n_started == 3 and finish == "executing":
                try:
                    (tmp_path / "killed").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    client.register_plugin(KillOnce(), name="kill")
    with on_cluster(client):
        found = mm.tl.monet(cohort, copy=True)
    client.unregister_worker_plugin("kill")
    assert (tmp_path / "killed").exists()
    assert_same_modules(found, mm.tl.monet(cohort, copy=True))


@pytest.mark.parametrize("is_replaced", [True, False])
def test_the_loss_of_the_last_worker_is_said_and_not_waited_out_for_ever(is_replaced, monkeypatch):
    monkeypatch.setattr(parallel, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(parallel, "MOST_SECONDS_WITHOUT_WORKERS", 60 if is_replaced else 0.2)
    with local_cluster(1, processes=False) as client, joblib.parallel_config(backend="dask", client=client):
        said = []

        def warn(message):
            said.append(message)
            client.cluster.scale(int(is_replaced))

        def lose_the_worker_after_one(results, *_):
            yield next(results)
            client.cluster.scale(0)
            yield from results

        monkeypatch.setattr(parallel.logger, "warning", warn)
        monkeypatch.setattr(parallel, "progress", lose_the_worker_after_one)
        with nullcontext() if is_replaced else pytest.raises(ConnectionError, match="has had no worker"):
            assert run_tasks(time.sleep, [0.05] * 20, label="Sleeping") == [None] * 20
    assert len(said) == 1 and "has no worker" in said[0]


def test_the_scheduler_option(client, cohort, tmp_path):
    mm.io.write_h5mu(cohort, tmp_path / "in.h5mu")
    before = count_tasks(client)
    command = ["run", f"{tmp_path}/in.h5mu", "-o", f"{tmp_path}/out.h5mu"]
    assert main([*command, "--scheduler", client.scheduler.address]) == 0
    assert count_tasks(client) > before + 15
    assert_same_modules(mm.io.read_h5mu(tmp_path / "out.h5mu"), mm.tl.monet(cohort, copy=True))
