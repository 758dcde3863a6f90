"""An omic's weight in the clustering is not raised by the effect that is removed from it."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import monet_mudata as mm
from monet_mudata.correction.chain import Chain


def test_a_plate_effect_does_not_count_as_signal(monkeypatch):
    rng, fit, reliabilities = np.random.default_rng(0), Chain.fit, []

    def recorded(*arguments):
        chain, views = fit(*arguments)
        reliabilities.append(views[0].reliability)
        return chain, views

    monkeypatch.setattr(Chain, "fit", recorded)
    groups, plates = np.arange(300) % 3, rng.integers(3, size=300)
    clean = 0.4 * rng.normal(size=(3, 200))[groups] + rng.normal(size=(300, 200))
    obs = pd.DataFrame({"plate": plates.astype(str)}, [f"s{i}" for i in range(300)])
    shifted = AnnData(clean + rng.normal(size=(3, 200))[plates], obs=obs)
    mm.tl.monet(AnnData(clean, obs=obs))
    mm.tl.monet(shifted, batch_key="plate")
    mm.tl.monet(shifted)
    without, corrected, uncorrected = reliabilities
    assert corrected == pytest.approx(without, abs=0.1)
    assert uncorrected > corrected + 0.2
