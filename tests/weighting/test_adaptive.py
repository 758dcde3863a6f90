import numpy as np
import pytest
from planted_groups import ari, blobs, correlated_noise

import monet_mudata as mm
from monet_mudata.weighting import landmarks


def fit(*omics, **options):
    return mm.Monet(n_restarts=2, **options).fit({f"omic{i}": x for i, x in enumerate(omics)})


def null_omics(kind, n, seed):
    rng = np.random.default_rng(seed)
    depth = np.exp(rng.normal(scale=0.5, size=(n, 1)))
    return {
        "white": lambda: [rng.normal(size=(n, 300)), rng.normal(size=(n, 12))],
        "correlated": lambda: [correlated_noise(n, seed=seed), correlated_noise(n, seed=seed + 1)],
        "shared": lambda: np.hsplit(correlated_noise(n, 160, seed), 2),
        "skewed": lambda: [rng.exponential(size=(n, 40)), rng.random((n, 60)) < 0.1],
        "counts": lambda: [
            rng.poisson(depth * rng.lognormal(-1, 1, 800)),
            rng.poisson(depth * np.full(15, 40)),
        ],
    }[kind]()


@pytest.mark.parametrize("kind", ["white", "correlated", "skewed", "counts"])
def test_data_without_groups_gives_no_modules(kind):
    invented = sum(
        len(fit(*null_omics(kind, n, seed)).modules_) > 0 for n in (100, 400) for seed in range(0, 20, 2)
    )
    assert invented <= (2 if kind == "correlated" else 1)


def test_one_cloud_that_the_omics_share_is_cut_into_slices_without_a_gap():
    found = [fit(*null_omics("shared", n, seed)).modules_ for n in (100, 400) for seed in range(5)]
    assert all((each["p_value"] > 0.01).all() for each in found)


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
    groups = np.arange(1200) % 12
    found = fit(blobs(groups), *(blobs(np.minimum(groups, 10), seed=seed) for seed in (1, 2, 3)))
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
    assert found.coverage_["omic0"].all()
    assert found.scores_.loc["M1", "omic1"] < found.scores_.loc["M1", "omic0"]


def test_outliers_stay_lonely():
    rng, groups = np.random.default_rng(5), np.arange(300) % 3
    omics = [blobs(groups, seed=seed) for seed in (0, 1)]
    for values in omics:
        values[:6] = rng.normal(scale=4, size=(6, 60))
    labels = fit(*omics).labels_
    assert (labels[:6] == -1).all()
    assert ari(groups[6:], labels[6:]) > 0.97


def test_a_large_majority_is_a_module_too():
    groups = (np.arange(200) < 10).astype(int)
    assert ari(groups, fit(blobs(groups), blobs(groups, seed=1)).labels_) > 0.95


def test_a_type_too_rare_for_the_landmarks_is_found(monkeypatch):
    monkeypatch.setattr(landmarks, "MOST_LANDMARKS", 1000)
    groups = np.random.default_rng(0).choice(4, 60_000, p=[0.5, 0.3, 0.15, 0.05])
    groups[:25] = 4
    labels = fit(blobs(groups, 20), blobs(groups, 20, seed=1), preprocessing="embedding").labels_
    assert ari(groups, labels) > 0.99
    assert np.array_equal(groups == 4, labels == 4)


def test_the_far_tail_of_a_type_is_no_rare_type(monkeypatch):
    monkeypatch.setattr(landmarks, "MOST_LANDMARKS", 1000)
    groups = np.arange(100_000) % 3
    omics = blobs(groups, 10, spread=4), blobs(groups, 10, seed=1, spread=4)
    tail = np.random.default_rng(2).exponential(size=len(groups)) ** 2 * (groups == 0) / 6
    for values in omics:
        values[:, 0] += tail
    assert len(fit(*omics, preprocessing="embedding").modules_) == 3


def test_many_small_groups_are_each_a_module():
    groups = np.arange(900) % 60
    assert ari(groups, fit(blobs(groups), blobs(groups, seed=1)).labels_) > 0.99


def test_a_small_type_in_doubt_is_not_drawn_to_a_large_one():
    groups = np.repeat(range(3), [900, 900, 40])
    labels = fit(blobs(np.minimum(groups, 1)), blobs(groups, seed=1)).labels_
    assert np.array_equal(groups == 2, labels == 2)


def test_an_unrelated_grouping_does_not_multiply_the_modules():
    groups, unrelated = np.arange(240) % 4, np.arange(240) // 80
    found = fit(blobs(groups), blobs(groups, seed=1), blobs(unrelated, seed=2))
    assert ari(groups, found.labels_) == 1
    assert found.ignored_ == ["omic2"]
    assert not found.coverage_["omic2"].any()


@pytest.mark.parametrize("seed", range(3))
def test_many_samples_swapped_alike_conflict_and_are_no_module(seed):
    groups = np.arange(900) % 3
    tubes = np.where((groups == 0) & (np.arange(900) < 60), 1, groups)
    found = fit(blobs(groups), blobs(tubes, seed=1), rng=seed)
    assert len(found.modules_) == 3
    assert np.array_equal(found.placement_.evidence.conflicts, groups != tubes)


def test_a_gap_in_one_omic_is_seen_though_some_samples_lack_it():
    groups = np.arange(400) % 4
    seeing = blobs(groups, seed=1)
    seeing[:40] = np.nan
    found = fit(blobs(np.maximum(groups, 1)), seeing)
    assert ari(groups[40:], found.labels_[40:]) == 1
    assert (found.modules_["p_value"] < 1e-6).all()


def test_one_random_call_as_an_omic_changes_nothing():
    groups, call = np.arange(240) % 3, np.random.default_rng(3).integers(2, size=(240, 1))
    assert ari(groups, fit(blobs(groups), call).labels_) == 1


def test_a_gradient_that_omics_share_is_cut_and_said_to_have_no_gap():
    rng = np.random.default_rng(0)
    purity = rng.normal(size=(300, 1))
    found = fit(*(purity * rng.normal(size=80) + rng.normal(size=(300, 80)) for _ in range(2)))
    assert len(found.modules_) >= 2
    assert (found.modules_["p_value"] > 0.05).all()
    assert (found.modules_["p_confirmed"] < 0.001).all()


def test_a_cloud_stays_whole_among_many_omics():
    groups = np.arange(120) % 2
    assert ari(groups, fit(*(blobs(groups, 40, seed) for seed in range(20))).labels_) == 1


def test_the_search_can_start_from_given_groups():
    groups = np.arange(240) % 4
    omics = {"a": blobs(groups), "b": blobs(groups, seed=1)}
    for start in (groups // 2, np.arange(240) % 8, np.where(np.arange(240) < 60, -1, groups)):
        assert ari(groups, mm.Monet().fit(omics, init=start).labels_) == 1


def test_samples_that_lack_omics_join_their_group():
    groups = np.arange(180) % 3
    first, second = blobs(groups), blobs(groups, seed=1)
    first[:60], second[120:] = np.nan, np.nan
    assert ari(groups, fit(first, second).labels_) > 0.97


def test_resolution_multiplies_the_number_of_modules():
    groups = np.arange(480) % 6
    omics = blobs(groups), blobs(groups, seed=1)
    found = {resolution: fit(*omics, resolution=resolution).labels_ for resolution in (0.1, 0.5, 1, 1.5)}
    assert [labels.max() + 1 for labels in found.values()] == [2, 3, 6, 9]
    assert all(len(set(found[0.5][groups == group])) == 1 for group in range(6))
    assert all(len(set(groups[found[1.5] == module])) == 1 for module in range(9))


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


def test_groups_on_one_ray_from_the_centre_stay_apart():
    rng, groups = np.random.default_rng(0), np.arange(400) % 4
    line = np.array([-3, -1, 1, 3])[groups, None] + rng.normal(scale=0.1, size=(400, 1))
    assert ari(groups, fit(line, preprocessing="embedding").labels_) == 1


def test_a_gap_inside_every_type_is_found():
    rng, groups = np.random.default_rng(0), np.arange(3000) % 20
    points = 6 * np.eye(10)[groups // 2] + rng.normal(scale=0.3, size=(3000, 10))
    points = np.column_stack([points, rng.normal(scale=0.3, size=3000) + 1.7 * (groups % 2)])
    assert ari(groups, fit(points, preprocessing="embedding").labels_) > 0.97


def test_a_strong_gradient_does_not_drown_the_groups():
    rng, groups = np.random.default_rng(0), np.arange(300) % 4
    omics = [
        blobs(groups, 200, seed, 0.35) + rng.normal(size=(300, 1)) * rng.normal(scale=2.5, size=200)
        for seed in (0, 1)
    ]
    assert ari(groups, fit(*omics).labels_) > 0.9


def test_a_few_swaps_do_not_blunt_an_omic():
    groups = np.arange(600) % 3
    found = fit(blobs(groups), blobs(np.where(np.arange(600) < 12, groups + 1, groups) % 3, seed=1))
    assert np.flatnonzero(found.placement_.evidence.conflicts).tolist() == list(range(12))


def test_an_outlier_does_not_make_up_a_smallest_module():
    groups = np.repeat(range(3), [60, 60, 10])
    values = blobs(groups)
    values[-1] += np.random.default_rng(1).normal(scale=4, size=60)
    assert fit(values).labels_[-1] == -1


def test_a_few_noisy_samples_do_not_take_the_components():
    groups = np.arange(120) % 3
    values = blobs(groups, 500, spread=0.25)
    values[:10] += np.random.default_rng(1).normal(scale=3, size=(10, 500))
    assert ari(groups[10:], fit(values).labels_[10:]) > 0.9
