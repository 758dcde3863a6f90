"""Requests as R makes them, without R."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import monet_mudata as mm
from monet_mudata._runtime.messages import logger
from monet_mudata.bridge import session, tasks, wire


def ask(task, verbose=True, **values):
    buffers = []
    tree = wire.encode({"task": task, "values": values, "verbose": verbose}, buffers)
    text, buffers = session.answer(tree, buffers)
    return wire.decode(json.loads(text), buffers)


def parts_of(data, uns=None):
    omics = {
        name: {
            "obs": pd.DataFrame({"colname": omic.obs_names}),
            "var": pd.DataFrame(index=range(omic.n_vars)),
            "features": omic.var_names,
            "patients": data.obs_names.get_indexer(omic.obs_names) + 1,
            "assays": {"X": omic.X.T},
            "replicates": "first",
        }
        | {part: {} for part in ("layers", "reducedDims", "uns")}
        | dict.fromkeys(("loadings", "sampleGraph", "featureGraph"))
        for name, omic in data.mod.items()
    }
    return {"obs": data.obs, "omics": omics, "obsm": {}, "uns": uns or {}}


@pytest.fixture
def cells():
    return mm.datasets.simulated_cells(150, n_genes=200, n_types=3)


def test_a_result_is_pythons_own_and_classifies_after_the_journey(cells):
    changes = ask("compute", name="runMONET", parts=parts_of(cells), arguments={"seed": 3.0})["value"]
    placed = ask(
        "compute",
        name="classifySamples",
        parts=parts_of(cells),
        arguments={"reference": {"uns": changes["uns"]}},
    )["value"]
    mm.tl.monet(cells, rng=3)
    np.testing.assert_array_equal(
        changes["obsm"]["monet_scores"][changes["rows"] - 1], cells.obsm["monet_scores"]
    )
    mm.tl.classify(cells, cells, key_added="again")
    np.testing.assert_array_equal(
        placed["obsm"]["monet_scores"][placed["rows"] - 1], cells.obsm["again_scores"]
    )


@pytest.mark.parametrize(("policy", "expected"), [("first", [3, 2]), ("mean", [2, 2])])
def test_replicates_follow_the_policy(cells, policy, expected):
    parts = parts_of(cells[:3].copy())
    omic = parts["omics"]["adt"]
    omic |= {
        "patients": np.array([1, 2, 1]),
        "replicates": policy,
        "obs": pd.DataFrame({"colname": list("cba")}),
    }
    omic["assays"]["X"] = np.tile([1.0, 2, 3], (len(omic["features"]), 1))
    found = tasks.objects.to_mudata(parts)["adt"]
    assert found[cells.obs_names[:2]].X[:, 0].tolist() == expected


def test_what_is_said_before_a_failure_arrives_with_it(monkeypatch, capsys):
    def fail():
        logger.info("Started.")
        warnings.warn("Odd `n_modules`.", stacklevel=1)
        warnings.warn("Old.", DeprecationWarning, stacklevel=1)
        raise MemoryError

    monkeypatch.setattr(tasks, "describe", fail)
    handlers = list(logger.handlers)
    reply = ask("describe")
    assert reply["said"] == [
        {"kind": "message", "text": "Started."},
        {"kind": "warning", "text": "Odd `nModules`."},
    ]
    assert reply["error"]["message"] == "MemoryError"
    assert len(ask("describe", verbose=False)["said"]) == 1
    assert logger.handlers == handlers and not capsys.readouterr().err


def test_an_interrupt_is_a_reply(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(tasks, "describe", interrupt)
    assert ask("describe") == {"interrupted": True}
