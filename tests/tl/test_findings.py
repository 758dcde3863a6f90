"""Survival, clinical tests, markers and gene sets, from a MuData to tidy tables."""

import mudata
import numpy as np
import pandas as pd
import pytest
from findings_data import planted_cohort

import monet_mudata as mm

SETS = {"first": [f"g{i}" for i in range(10)], "other": [f"g{i}" for i in range(100, 130)]}
FOLLOW_UP = {"time": "time", "event": "event", "n_permutations": 2000}


@pytest.fixture
def mdata():
    return planted_cohort()


def analyse(mdata):
    mm.tl.survival(mdata, "group", covariates=["age", "sex"], **FOLLOW_UP)
    mm.tl.clinical(mdata, "group", columns=["age", "sex"], mutations="mutations", n_permutations=2000)
    mm.tl.markers(mdata, "group")
    mm.tl.enrichment(mdata, "group", gene_sets=SETS)
    return tables(mdata)


def tables(mdata):
    getters = [
        mm.get.survival,
        mm.get.kaplan_meier,
        mm.get.cox,
        mm.get.clinical,
        mm.get.markers,
        mm.get.enrichment,
    ]
    per_group = [getter(mdata, "group", per_group=True) for getter in (mm.get.survival, mm.get.clinical)]
    return [getter(mdata, "group") for getter in getters] + per_group


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        pd.testing.assert_frame_equal(
            one, other, check_dtype=False, check_categorical=False, check_column_type=False
        )


def test_planted_findings_are_found(mdata):
    overall, _, cox, clinical, _, enrichment, by_group, _ = analyse(mdata)
    assert overall["n"].item() == 84
    assert overall["p_value"].item() < 0.001
    assert by_group.loc[by_group["median"].idxmin(), "group"] == "A"
    assert list(cox["variable"]) == ["group", "group", "age", "sex"]
    assert (cox["high"][:2] < 1).all()
    assert set(clinical["variable"][clinical["q_value"] < 0.01]) == {"age", "m0", "mutation burden"}
    best = mm.get.markers(mdata, "group", groups="B", mods="rna", n_top=10)
    assert set(best["feature"]) == {f"g{i}" for i in range(10, 20)}
    assert list(mm.get.markers(mdata, "group", mods="protein", n_top=1)["feature"]) == ["p0", "p1", "p2"]
    clear = enrichment.query("q_value < 0.05")[["group", "gene_set", "direction"]]
    assert clear.agg(" ".join, axis=1).tolist() == ["A first up", "B first down", "C first down"]


def test_lonely_samples_count_nowhere(mdata):
    mdata["rna"].X = np.log1p(mdata["rna"].X)  # so that depth, judged on all samples, plays no part
    grouped = mdata[mdata.obs["group"].notna().to_numpy()].copy()
    assert_same(analyse(mdata), analyse(grouped))


def test_findings_survive_h5mu_and_markers_read_backed_files(mdata, tmp_path):
    expected = analyse(mdata)
    mdata.write_h5mu(tmp_path / "cohort.h5mu")
    assert_same(expected, tables(mudata.read_h5mu(tmp_path / "cohort.h5mu")))
    assert_same(expected, analyse(mudata.read_h5mu(tmp_path / "cohort.h5mu", backed=True)))


def test_omics_are_matched_by_name(mdata):
    expected = analyse(mdata)
    for name in list(mdata.mod):
        mdata.mod[name] = mdata[name][::-1].copy()
    assert_same(expected, analyse(mdata))


def test_depth_is_no_marker(mdata):
    rng = np.random.default_rng(0)
    depth = np.where(mdata.obs["group"].reindex(mdata["rna"].obs_names) == "A", 60, 20)
    mdata["rna"].layers["deep"] = rng.poisson(np.broadcast_to(depth[:, None], mdata["rna"].shape))
    for normalise, low, high in ((True, 0, 0.01), (False, 0.9, 1)):
        mm.tl.markers(mdata, "group", mods="rna", layer="deep", normalise=normalise)
        assert low <= (mm.get.markers(mdata, "group", groups="A")["q_value"] < 0.05).mean() <= high


def test_markers_against_one_group(mdata):
    mm.tl.markers(mdata, "group", mods="protein", reference="C", key_added="versus")
    table = mm.get.markers(mdata, key="versus", groups="A").set_index("feature")
    protein = mdata["protein"].to_df()
    expected = protein[mdata.obs["group"].reindex(protein.index) == "C"].mean()
    np.testing.assert_allclose(table["mean_rest"][expected.index], expected, rtol=1e-4)
    assert "C" not in set(mm.get.markers(mdata, key="versus")["group"])


def test_a_changed_grouping_refuses_old_findings(mdata):
    expected = analyse(mdata)
    assert_same(expected, tables(mdata[::-1].copy()))
    assert_same([expected[2]], [mm.get.cox(mdata[:40].copy(), "group")])
    mdata.obs.loc["s0", "group"] = "B"
    with pytest.raises(ValueError, match=r"have changed.*mm\.tl\.survival again"):
        mm.get.cox(mdata, "group")


def test_copy_and_failure_leave_the_data_alone(mdata):
    assert "group_survival" in mm.tl.survival(mdata, "group", copy=True, **FOLLOW_UP).uns
    with pytest.raises(ValueError, match="no 'stage'"):
        mm.tl.survival(mdata, "group", covariates="stage", **FOLLOW_UP)
    assert not mdata.uns
    mdata.uns["group_markers"] = {"names": ["the user's own"]}
    with pytest.raises(ValueError, match="would be lost"):
        mm.tl.markers(mdata, "group")


def test_a_missing_covariate_only_leaves_the_cox_model(mdata):
    mdata.obs.loc[["s0", "s1"], "age"] = np.nan
    mm.tl.survival(mdata, "group", covariates="age", **FOLLOW_UP)
    assert list(mm.get.survival(mdata, "group").loc[0, ["n", "cox_n"]]) == [84, 82]


def test_gene_sets_from_a_file_or_a_table(mdata, tmp_path):
    expected = analyse(mdata)[5]
    path = tmp_path / "sets.gmt"
    path.write_text("".join("\t".join([name, "about", *genes]) + "\n" for name, genes in SETS.items()))
    pairs = pd.DataFrame([(name, gene) for name, genes in SETS.items() for gene in genes])
    for gene_sets in (path, pairs):
        mm.tl.enrichment(mdata, "group", gene_sets=gene_sets)
        pd.testing.assert_frame_equal(mm.get.enrichment(mdata, "group"), expected)
    assert set(expected["n_measured"]) == {mdata["rna"].n_vars}
    with pytest.raises(ValueError, match=r"'ENSG1'.*'rna' has 'g"):
        mm.tl.enrichment(mdata, "group", gene_sets={"set": [f"ENSG{i}" for i in range(1, 9)]})


def test_a_score_is_one_term_and_its_values_are_not_stored(mdata):
    mm.tl.survival(mdata, "age", interaction="sex", **FOLLOW_UP)
    assert list(mm.get.cox(mdata, "age")["variable"]) == ["age", "sex"]
    test = mm.get.survival(mdata, "age").iloc[0]
    assert (
        test["p_value"] < 0.01
        and test["c_index"] > test["c_index_covariates"]
        and test["interaction_df"] == 1
    )
    assert len(mm.pl.forest(mdata, "age", as_table=True)) == 2 and "age_colors" not in mdata.uns
    with pytest.raises(ValueError, match="as a score"):
        mm.get.kaplan_meier(mdata, "age")
    mdata.obs["age"] += 1
    with pytest.raises(ValueError, match="have changed"):
        mm.get.cox(mdata, "age")


@pytest.mark.parametrize(
    ("values", "is_trend"),
    [
        ([1, 2, 4], False),
        ([1, 2, 99], False),
        (range(15), False),
        ([39, 45, 49, 50, 61], True),
        ([0.1, 1, 10], True),
    ],
)
def test_numbers_are_groups_or_a_trend(mdata, values, is_trend):
    mdata.obs["x"] = np.resize(values, 90)
    mm.tl.markers(mdata, "x", mods="protein")
    assert mm.get.markers(mdata, "x")["group"].nunique() == (1 if is_trend else len(values))


def test_the_report_gives_the_c_index_and_the_interaction(mdata, tmp_path):
    mm.write_report(
        mdata, tmp_path / "out.html", groupby="group", time="time", event="event", interaction="sex"
    )
    page = (tmp_path / "out.html").read_text()
    assert "take the C-index from" in page and "The effect of sex in each group" in page
    assert "optimistic" not in page


@pytest.mark.parametrize(
    ("labels", "kept"),
    [(["Stage I", "Stage IIA", "Stage X"], 2), (["N0", "N1", "NX"], 2), (["NY", "TN", "TX"], 3)],
)
def test_what_could_not_be_staged_is_missing(mdata, labels, kept):
    mdata.obs["stage"] = np.repeat(labels, 30)
    mm.tl.survival(mdata, "group", covariates="stage", **FOLLOW_UP)
    assert (mm.get.cox(mdata, "group")["variable"] == "stage").sum() == kept - 1


def test_the_caveat_is_for_groups_that_the_tested_omics_made(mdata, capsys):
    mm.tl.monet(mdata, mods="rna")
    mdata.obs["leiden"] = mdata.obs["group"]
    for groupby, omic, is_circular in [
        ("monet", "rna", True),
        ("monet", "protein", False),
        ("group", "rna", False),
        ("leiden", "rna", True),
    ]:
        capsys.readouterr()
        mm.tl.markers(mdata, groupby, mods=omic)
        assert ("optimistic" in capsys.readouterr().err) == is_circular


def test_an_anndata_works_too(mdata):
    adata = mdata["rna"].copy()
    adata.obs["cluster"] = mdata.obs["group"].cat.codes.replace(-1, 0)
    mm.tl.markers(adata, "cluster")
    assert mm.get.markers(adata, "cluster", groups="0", n_top=1)["feature"].item() in SETS["first"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: mm.tl.markers(m, "one"), "needs two groups, but 'one' has only 'A'"),
        (lambda m: mm.tl.markers(m, "group", mods="RNA"), "the omics are"),
        (lambda m: mm.tl.markers(m, "group", reference="Z"), "'Z' is not among"),
        (
            lambda m: mm.tl.survival(m, "group", time="time", event="never"),
            "No sample in a group has an event",
        ),
        (lambda m: mm.tl.survival(m, "group", covariates="group", **FOLLOW_UP), "already in the model"),
        (lambda m: mm.tl.clinical(m, "group", columns="age", categorical="Age"), "no 'Age'"),
        (lambda m: mm.tl.clinical(m, "group"), "Name the `columns`"),
        (lambda m: mm.tl.clinical(m, "group", mutations="protein"), "mutations are 0, 1 or counts"),
        (lambda m: mm.tl.clinical(m, "group", mutations="mutations", min_mutated=80), "mutated in 80"),
        (lambda m: mm.tl.enrichment(m, "group", gene_sets=SETS), r"mm\.tl\.markers first"),
    ],
)
def test_errors_name_the_cause(mdata, call, message):
    mdata.obs["one"] = mdata.obs["group"].where(mdata.obs["group"] == "A")
    mdata.obs["never"] = 0
    with pytest.raises(ValueError, match=message):
        call(mdata)
