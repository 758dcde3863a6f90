import numpy as np
import pytest
from planted_groups import ari, blobs, correlated_noise

import monet_mudata as mm
from monet_mudata.weighting import adaptive


def fit(*omics, **options):
    return mm.Monet(n_restarts=2, **options).fit({f"omic{i}": x for i, x in enumerate(omics)})


def null_omics(kind, n, seed):
    rng = np.random.default_rng(seed)
    depth = np.exp(rng.normal(scale=0.5, size=(n, 1)))
    return {
        "white": lambda: [rng.normal(size=(n, 300)), rng.normal(size=(n, 12))],
        "correlated": lambda: [correlated_noise(n, seed=seed), correlated_noise(n, seed=seed + 1)],
        "skewed": lambda: [rng.exponential(size=(n, 40)), rng.random((n, 60)) < 0.1],
        "counts": lambda: [
            rng.poisson(depth * rng.lognormal(-1, 1, 800)),
            rng.poisson(depth * np.full(15, 40)),
        ],
    }[kind]()


@pytest.mark.parametrize("kind", ["white", "correlated", "skewed", "counts"])
def test_data_without_groups_gives_no_modules(kind):
    invented = sum(len(fit(*null_omics(kind, n, seed)).modules_) > 0 for n in (100, 400) for seed in range(3))
    assert invented <= 1


@pytest.mark.parametrize("n", [60, 1500])
@pytest.mark.parametrize("n_groups", [2, 4])
def test_plain_groups_are_neither_split_nor_merged(n, n_groups):
    groups = np.arange(n) % n_groups
    found = fit(blobs(groups))
    assert ari(groups, found.labels_) > 0.97
    assert (found.modules_["p_value"] < 0.01).all()


def test_noise_omics_are_ignored():
    groups = np.arange(150) % 3
    found = fit(blobs(groups), correlated_noise(150), np.random.default_rng(1).normal(size=(150, 200)))
    assert ari(groups, found.labels_) > 0.97
    assert found.ignored_ == ["omic1", "omic2"]
    assert found.coverage_.sum().tolist() == [3, 0, 0]


@pytest.mark.parametrize("seed", [0, 2, 7])
def test_a_weak_omic_does_no_harm(seed):
    groups = np.arange(60) % 3
    strong, weak = blobs(groups, 40, seed, spread=0.7), blobs(groups, 40, seed + 50, spread=0.35)
    assert ari(groups, fit(strong, weak).labels_) > ari(groups, fit(strong).labels_) - 0.06


def test_a_module_covers_only_the_omics_in_which_it_holds_together():
    groups = np.arange(240) % 4
    second = blobs(groups, 200, seed=1)
    second[groups == 0] = np.random.default_rng(2).normal(second[groups > 0].mean(axis=0), 2, size=(60, 200))
    found = fit(blobs(groups, 200), second)
    assert ari(groups, found.labels_) > 0.97
    assert found.coverage_["omic0"].all()
    assert np.flatnonzero(~found.coverage_["omic1"]).tolist() == [found.labels_[0]]


def test_types_that_one_omic_of_four_separates_stay_apart():
    groups = np.arange(240) % 4
    found = fit(blobs(groups), *(blobs(np.minimum(groups, 2), seed=seed) for seed in (1, 2, 3)))
    assert ari(groups, found.labels_) > 0.97


def test_a_group_in_one_omic_is_found_though_the_others_agree_on_something_else():
    rng, group = np.random.default_rng(0), (np.arange(200) < 30).astype(int)
    factors = rng.normal(size=(200, 5))
    others = [factors @ rng.normal(size=(5, 80)) + rng.normal(size=(200, 80)) for _ in range(3)]
    found = fit(blobs(group, 150), *others)
    assert np.mean((found.labels_ == found.labels_[0]) == group) > 0.98
    assert found.coverage_.iloc[found.labels_[0]].tolist() == [True, False, False, False]


@pytest.mark.parametrize("seed", range(3))
def test_an_omic_that_sees_one_cloud_does_not_blur_those_that_see_groups(seed):
    mdata = mm.datasets.simulated_nested_modules(seed)
    found = fit(*(x.X for x in mdata.mod.values()))
    assert ari(mdata.obs["truth"].cat.codes, found.labels_) > 0.9


def test_the_papers_second_simulation_without_its_third_omic():
    mdata = mm.datasets.simulated_nested_modules()
    found = fit(mdata["omic1"].X, mdata["omic2"].X)
    assert found.modules_["size"].tolist() == pytest.approx([120, 30], abs=2)
    assert found.coverage_.loc["M1"].tolist() == [True, False]


def test_outliers_stay_lonely():
    rng, groups = np.random.default_rng(5), np.arange(300) % 3
    omics = [blobs(groups, seed=seed) for seed in (0, 1)]
    for values in omics:
        values[:6] = rng.normal(scale=4, size=(6, 60))
    labels = fit(*omics).labels_
    assert (labels[:6] == -1).all()
    assert ari(groups[6:], labels[6:]) > 0.97


def test_a_large_majority_is_a_module_too():
    groups = (np.arange(400) < 24).astype(int)
    assert ari(groups, fit(blobs(groups), blobs(groups, seed=1)).labels_) > 0.95


def test_a_rare_type_is_found_beyond_the_landmarks(monkeypatch):
    monkeypatch.setattr(adaptive, "MOST_LANDMARKS", 4000)
    groups = np.random.default_rng(0).choice(5, 12_000, p=[0.5, 0.3, 0.15, 0.045, 0.005])
    labels = fit(blobs(groups, 30), blobs(groups, 30, seed=1), preprocessing="embedding").labels_
    assert ari(groups, labels) > 0.99
    assert ari(groups == 4, labels == 4) > 0.95


def test_samples_that_lack_omics_join_their_group():
    groups = np.arange(180) % 3
    first, second = blobs(groups), blobs(groups, seed=1)
    first[:60], second[120:] = np.nan, np.nan
    assert ari(groups, fit(first, second).labels_) > 0.97


def test_resolution_orders_the_number_of_modules():
    omics = {name: x.to_df() for name, x in mm.datasets.digits().mod.items()}
    counts = [len(mm.Monet(resolution=r, n_restarts=1).fit(omics).modules_) for r in (0.2, 1, 5)]
    assert counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("n_modules", [2, 3, 4, 6])
def test_n_modules_is_met(n_modules):
    groups = np.arange(240) % 4
    assert len(fit(blobs(groups), blobs(groups, seed=1), n_modules=n_modules).modules_) == n_modules


def test_n_modules_cuts_a_continuum_but_not_noise():
    sliced = fit(correlated_noise(200), n_modules=3).modules_
    assert len(sliced) == 3
    assert (sliced["p_value"] > 0.05).all()
    with pytest.warns(UserWarning, match="no omic shows any structure"):
        assert fit(np.random.default_rng(0).normal(size=(200, 300)), n_modules=3).modules_.empty


def test_omic_weights_decide_between_omics_that_disagree():
    one, other = np.arange(240) % 2, np.arange(240) // 120
    omics = blobs(one), blobs(other, seed=1)
    for groups, favoured in ((one, "omic0"), (other, "omic1")):
        assert ari(groups, fit(*omics, n_modules=2, omic_weights={favoured: 5}).labels_) > 0.95
