"""Awkward input through the public interface: the right answer, or a clear error and no change."""

import subprocess
import sys

import mudata as md
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from awkward_cohorts import agreement, cohort, frame, group_of

import monet_mudata as mm

pytestmark = pytest.mark.filterwarnings("ignore:.*(not unique|intersecting|Duplicated)")

METHODS = {
    "monet": lambda data, **options: mm.tl.monet(data, **options),
    "consensus": lambda data, **options: mm.tl.monet(data, weighting="consensus", n_restarts=3, **options),
    "gmm": lambda data, **options: mm.tl.monet(data, weighting="gmm", n_restarts=3, **options),
    "monti": lambda data, **options: mm.tl.monti(data, "subtype", rank=4, **options),
}


@pytest.fixture(params=METHODS)
def fit(request):
    """One method, which stores its result under "found"."""
    return lambda data, **options: METHODS[request.param](data, **{"key_added": "found", **options})


def with_value(value):
    table = frame().astype(object if isinstance(value, str) else float)
    table.loc["s7", "g3"] = value
    return table


REFUSED = {
    "no name in common": (
        lambda: cohort(
            rna=frame().rename(index="TCGA-A1-{}".format),
            protein=frame().rename(index="TCGA.A1.{}.01A".format),
        ),
        {},
        r"(?=.*TCGA-A1-s0)(?=.*TCGA\.A1\.s0\.01A)",
    ),
    "two tumours of a patient": (
        lambda: cohort(rna=frame().rename(index={"s3": "s0"})),
        {},
        "more than one.*'s0'",
    ),
    "misspelt omic": (cohort, {"layer": {"rma": "counts"}}, "'rma'.*'rna', 'protein'"),
    "misspelt mods": (cohort, {"mods": ["rna", "prot"]}, "'prot'.*'rna', 'protein'"),
    "absent layer": (cohort, {"layer": "counts"}, "no 'counts'"),
    "no samples": (lambda: cohort(protein=frame(0)), {}, "'protein' has no samples"),
    "no features": (lambda: cohort(protein=frame().iloc[:, :0]), {}, "'protein' has no features"),
    "infinity": (
        lambda: cohort(rna=with_value(-np.inf)),
        {},
        "'rna', feature 'g3' of sample 's7' is infinite",
    ),
    "text": (
        lambda: cohort(rna=with_value("low")),
        {},
        "'rna', feature 'g3' of sample 's7' is the text 'low'",
    ),
    "slash in an omic": (lambda: cohort(**{"mi/rna": frame()}), {}, "'mi/rna' contains '/'"),
    "slash in the key": (cohort, {"key_added": "a/b"}, "without '/'"),
    "view": (lambda: cohort()[:40], {}, "view"),
    "negative seed": (cohort, {"rng": -1}, "rng"),
    "no workers": (cohort, {"n_jobs": 0}, "n_jobs"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_cause_and_change_nothing(fit, case):
    make, options, message = REFUSED[case]
    mdata = make()
    before = (list(mdata.obs), list(mdata.obsm), list(mdata.uns))
    with pytest.raises(ValueError, match=message):
        fit(mdata, **options)
    assert (list(mdata.obs), list(mdata.obsm), list(mdata.uns)) == before


def six_omics():
    sizes = {"rna": 150, "protein": 65, "a": 90, "b": 120, "c": 70, "d": 140}
    return cohort(**{name: frame(150, seed=n).sample(n, random_state=n) for name, n in sizes.items()})


def mutations_and_copy_number():
    return cohort(rna=(frame() > 1.5).astype(int), protein=(frame(seed=1) - 1).round().clip(-2, 2))


def filtered_after_building():
    mdata = cohort()
    mdata.mod["protein"] = mdata["protein"][::-1][:50].copy()
    return mdata


WORKING = {
    "six partial omics": six_omics,
    "shuffled rows": lambda: cohort(protein=frame(seed=1).sample(frac=1, random_state=0)),
    "an omic filtered without update": filtered_after_building,
    "a gene twice": lambda: cohort(rna=frame().rename(columns={"g3": "g0"})),
    "slashes in sample and gene names": lambda: cohort(
        **{name: frame(seed=len(name)).rename("{}/1".format).add_suffix("/A") for name in ("rna", "protein")}
    ),
    "mutations beside copy number": mutations_and_copy_number,
    "constant and empty features": lambda: cohort(rna=frame().assign(flat=1.0, empty=np.nan)),
    "samples that are all NaN in one omic": lambda: cohort(protein=frame(50, seed=1).reindex(frame().index)),
    "tied samples": lambda: cohort(
        rna=pd.DataFrame(np.tile(frame(3), (20, 1)), frame().index).add_prefix("g")
    ),
    "numbers stored as text": lambda: cohort(rna=frame().astype(str).astype(object)),
    "booleans": lambda: cohort(rna=frame() > 1.5),
    "a one-sample omic": lambda: cohort(extra=frame(1)),
    "a constant omic": lambda: cohort(extra=frame() * 0 + 2),
}


@pytest.mark.parametrize("case", WORKING)
def test_awkward_cohorts_give_the_groups(fit, case):
    mdata = WORKING[case]()
    fit(mdata)
    assert agreement(mdata, "found") > 0.85
    assert mdata.obs.filter(like="found").iloc[:, 1].notna().all()


def test_features_of_unused_omics_get_no_module():
    mdata = mm.datasets.simulated_nested_modules()
    mm.tl.monet(mdata, axis="var", mods="omic3")
    assert set(mdata.var["monet"].dropna().index) <= set(mdata["omic3"].var_names)


def test_the_overlap_is_reported(capsys):
    mdata = six_omics()
    mm.tl.monet(mdata)
    complete = np.all([mdata.obs_names.isin(omic.obs_names) for omic in mdata.mod.values()], axis=0)
    assert f"{complete.sum()} of 150 samples have every omic" in capsys.readouterr().err


@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_cohorts_give_no_modules_or_a_reason(n):
    mdata = cohort(rna=frame(n), protein=frame(n, seed=1))
    try:
        mm.tl.monet(mdata)
    except ValueError as error:
        assert "sample" in str(error)
    else:
        assert mdata.obs["monet"].isna().all()


def test_seed_zero_and_the_number_of_workers(fit):
    first, second = (fit(cohort(), rng=0, n_jobs=n_jobs, copy=True) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(first.obs, second.obs, check_exact=True)


def test_a_failed_rerun_keeps_the_earlier_result(fit):
    mdata = cohort()
    fit(mdata)
    before = mm.get.assignments(mdata, "found")
    mdata["rna"].X[7, 3] = np.inf
    with pytest.raises(ValueError, match="infinite"):
        fit(mdata)
    pd.testing.assert_frame_equal(mm.get.assignments(mdata, "found"), before)


def test_new_samples_are_matched_by_feature_name(fit):
    reference, new = cohort(), frame(9, seed=5, first=99)
    fit(reference)

    def calls(table):
        query = mm.tl.classify(cohort(rna=table, protein=None), reference, key="found", copy=True)
        return mm.get.assignments(query, "found")

    expected = calls(new)
    assert list(expected["found"]) == list(reference.obs["found"][:9])
    pd.testing.assert_frame_equal(calls(new.iloc[:, ::-1].assign(unknown=1.0)), expected, rtol=1e-4)
    assert calls(new.iloc[:, 2:])["found"].equals(expected["found"])
    with pytest.raises(ValueError, match="'rna'"):
        calls(new.add_prefix("other_"))


def test_separately_computed_embeddings_are_never_compared():
    reference, query = cohort(protein=None), cohort(rna=frame(9, seed=5), protein=None)
    reference["rna"].obsm["X_pca"] = frame(n_genes=6).to_numpy()
    query["rna"].obsm["X_pca"] = -frame(9, n_genes=6).to_numpy()
    mm.tl.monet(reference)
    mm.tl.classify(query, reference)
    assert list(query.obs["monet"]) == list(reference.obs["monet"][:9])
    assert "X_monet" not in query.obsm


def test_a_feature_constant_within_one_fold():
    rare = np.arange(60) == 7
    mdata = cohort(rna=frame().assign(rare=rare * 5.0), protein=frame(seed=1).assign(rare=rare * 1.0))
    scores = mm.tl.monti_cv(mdata, "subtype", rank=4, n_folds=3)
    assert scores.select_dtypes("number").notna().all(axis=None)
    assert agreement(mdata, "monti_cv") > 0.9


def test_missing_entries_do_not_count_in_a_decomposition():
    rng = np.random.default_rng(0)
    whole = np.einsum("ir,jr,kr->ijk", *(rng.random((size, 3)) for size in (30, 20, 4))).astype(np.float32)
    hidden = rng.random(whole.shape) < 0.3
    errors = [
        np.linalg.norm(
            (mm.nonnegative_cp(np.where(hidden, np.nan, whole), 3, max_iter=n).to_tensor() - whole)[~hidden]
        )
        for n in (1, 10, 300)
    ]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 0.02 * np.linalg.norm(whole[~hidden])


def test_missing_survival_events_stay_missing():
    mdata = cohort()
    mdata.obs["time"] = np.arange(60) + 1.0
    mdata.obs["event"] = pd.array([None] * 10 + [1, 0] * 25, dtype="Int32")
    known = mdata[10:].copy()
    for data in (mdata, known):
        mm.tl.survival(data, "subtype", time="time", event="event", n_permutations=100)
    pd.testing.assert_frame_equal(*(mm.get.kaplan_meier(data, "subtype") for data in (mdata, known)))


def test_results_follow_their_samples_into_a_subset():
    mdata = cohort()
    mm.tl.monet(mdata)
    names = [name for name, group in zip(mdata.obs_names, group_of(mdata.obs_names), strict=True) if group][
        ::-1
    ]
    subset = mdata[names].copy()
    for table in (mm.get.assignments, mm.get.scores):
        pd.testing.assert_frame_equal(
            table(subset), table(mdata).loc[subset.obs_names], check_categorical=False, check_names=False
        )
    mm.tl.markers(subset)
    assert set(mm.get.markers(subset)["group"]) == set(subset.obs["monet"])
    assert agreement(mm.tl.classify(cohort(), subset, copy=True)) == 1


def test_findings_that_no_longer_match_the_modules_are_refused():
    mdata = cohort()
    mm.tl.monet(mdata)
    mm.tl.markers(mdata)
    subset = mdata[1:50].copy()
    mm.tl.monet(subset, n_modules=2)
    with pytest.raises(ValueError, match=r"mm\.tl\.markers"):
        mm.get.markers(subset)


def test_stacked_modalities_are_refused(fit):
    mdata = md.MuData(dict(cohort(protein=frame(first=60)).mod), axis=1)
    mdata.obs["subtype"] = group_of(mdata.obs_names)
    with pytest.raises(ValueError, match="axis=1"):
        fit(mdata)


def test_the_users_matrices_are_never_written_to(fit):
    mdata = cohort(rna=with_value(np.nan).astype(np.float32))
    mdata["protein"].X = sp.csr_matrix(mdata["protein"].X.clip(0).round(), dtype=np.float32)
    for values in (mdata["rna"].X, mdata["protein"].X.data):
        values.flags.writeable = False
    fit(mdata)
    assert agreement(mdata, "found") > 0.9


UNDER_A_CAP = """
import resource, sys
import anndata as ad, h5py, mudata as md, numpy as np, pandas as pd, psutil, scipy.sparse as sp
import monet_mudata as mm

cells = ad.AnnData(np.random.default_rng(0).normal(size=(20_000, 5)))
genes = ad.AnnData(sp.eye(20_000, 30_000, format="csr"))
tensor = np.broadcast_to(np.float32(1), (20_000, 10_000, 3))
with h5py.File(sys.argv[1], "w") as file:
    file.create_dataset("mod/rna/X", (40_000, 20_000), np.float32, chunks=True)
attempts = [
    (mm.tl.monet, [cells], {"weighting": "consensus", "n_jobs": 1}),
    (mm.tl.monet, [cells], {"weighting": "gmm", "n_jobs": 1}),
    (mm.nonnegative_cp, [tensor, 10], {}),
    (mm.pp.gene_tensor, [genes], {}),
    (mm.io.read_h5mu, [sys.argv[1]], {}),
]
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30, -1))
for function, arguments, options in attempts:
    try:
        function(*arguments, **options)
    except MemoryError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_work_beyond_a_memory_cap_is_refused_with_the_estimate(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, tmp_path / "big.h5mu"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    messages = done.stdout.splitlines()
    assert len(messages) == 5
    assert all("needs about" in message and "GiB are available" in message for message in messages), messages
    assert "weighting='adaptive'" in messages[0]
