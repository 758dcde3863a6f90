"""Each kind of test holds its level in awkward designs, and finds what was planted."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from planted_groups import as_mudata, holds_level

import monet_mudata as mm

# Donors that are only healthy, only ill, and both.
DESIGNS = {"2 v 2": (2, 2, 0), "3 v 9": (3, 9, 0), "paired": (0, 0, 6), "mixed": (5, 5, 2)}


def study(design, rng, sizes=(10, 80)):
    """Each row's donor, condition and specimen."""
    first, second, both = DESIGNS[design]
    donors = np.r_[np.arange(first + second + both), first + second + np.arange(both)]
    ill = np.repeat([0, 1, 0, 1], [first, second, both, both])
    specimen = np.repeat(np.arange(len(donors)), rng.integers(*sizes, len(donors)))
    return pd.DataFrame({"donor": donors[specimen], "ill": ill[specimen], "tube": specimen}).rename(index=str)


def noise(obs, width, rng):
    return sum(0.15 * rng.normal(size=(obs[unit].max() + 1, width))[obs[unit]] for unit in ("donor", "tube"))


def expression(obs, rng, effect=None):
    """600 genes, from rare to common. The last 20 rise with `effect`, or else fourfold in the ill."""
    logs = noise(obs, 600, rng) + np.linspace(-4, 2.5, 600)
    logs[:, -20:] += np.log(4) * obs["ill"].to_numpy()[:, None] if effect is None else effect[:, None]
    return rng.poisson(np.exp(logs))


def markers(values, obs, groupby="ill", **options):
    adata = ad.AnnData(values.astype(np.float32), obs)
    options = {"sample_key": "donor", "reference": "0" if groupby == "ill" else None} | options
    mm.tl.markers(adata, groupby, **options)
    return mm.get.markers(adata, groupby)


def is_right(table):
    is_planted = table["position"] >= 580
    return holds_level(table["p_value"][~is_planted]) and (table["q_value"][is_planted] <= 0.05).sum() >= 17


@pytest.mark.parametrize("design", DESIGNS)
def test_summed_counts_hold_their_level_at_unequal_depth(design):
    rng = np.random.default_rng(0)
    obs = study(design, rng)
    values = rng.binomial(expression(obs, rng), np.where(obs["ill"], 0.3, 1)[:, None])
    assert is_right(markers(values, obs))


@pytest.mark.parametrize("design", DESIGNS)
def test_donors_means_hold_their_level_with_a_tiny_donor(design):
    rng = np.random.default_rng(1)
    obs = study(design, rng, (2, 200))
    values = noise(obs, 600, rng) + rng.normal(size=(len(obs), 600))
    values[:, -20:] += 2 * obs[["ill"]].to_numpy()
    assert is_right(markers(values, obs))


def test_genes_that_vary_far_more_than_the_others_are_no_markers():
    rng, obs = np.random.default_rng(0), pd.DataFrame({"donor": range(12), "ill": np.arange(12) % 2})
    values = rng.poisson(100 * rng.lognormal(0, np.where(np.arange(2000) < 40, 1, 0.1), (12, 2000)))
    assert markers(values, obs.rename(index=str))["q_value"].min() > 0.05


def test_counts_are_found_in_a_layer():
    rng = np.random.default_rng(0)
    obs = study("3 v 9", rng)
    counts = expression(obs, rng)
    adata = ad.AnnData(
        np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4), obs, layers={"counts": counts}
    )
    mm.tl.markers(adata, "ill", reference="0")
    pd.testing.assert_frame_equal(mm.get.markers(adata, "ill"), markers(counts, obs))


def test_a_trend_is_found_and_a_confounder_is_adjusted_for():
    rng = np.random.default_rng(2)
    obs = study("mixed", rng).query("donor < 10")
    obs["age"] = (rng.normal(50, 10, 10) + 15 * (np.arange(10) >= 5))[obs["donor"]]
    values = expression(obs, rng, 0.05 * (obs["age"].to_numpy() - 57))
    trend = markers(values, obs, "age")
    assert is_right(trend)
    assert trend["log2_fold_change"][:20].mean() == pytest.approx(0.05 / np.log(2), rel=0.15)
    assert (markers(values, obs)["q_value"] <= 0.05).any()
    assert holds_level(markers(values, obs, covariates="age")["p_value"])


def test_a_condition_is_tested_within_each_type():
    rng = np.random.default_rng(3)
    obs = study("3 v 9", rng, (80, 120))
    obs["type"] = np.where(rng.random(len(obs)) < 0.3 + 0.4 * obs["ill"], "B", "T")
    values = expression(obs, rng, np.log(4) * (obs["ill"] * (obs["type"] == "B")).to_numpy())
    values[obs["type"] == "T", 400:450] *= 3
    table = markers(values, obs, within="type")
    assert is_right(table.query("within == 'B'")) and holds_level(table.query("within == 'T'")["p_value"])
    order = rng.permutation(len(obs))
    pd.testing.assert_frame_equal(table, markers(values[order], obs.iloc[order], within="type"), rtol=1e-4)


@pytest.mark.parametrize("is_logged", [False, True])
def test_sparse_features_are_not_lowered_in_a_small_group(is_logged):
    obs = pd.DataFrame({"donor": np.arange(1800) // 300, "ill": (np.arange(1800) % 100 == 0).astype(int)})
    values = np.random.default_rng(2).poisson(0.03, (1800, 500))
    assert holds_level(
        markers(np.log1p(values / 2) if is_logged else values, obs.rename(index=str))["p_value"]
    )


def tissue(obs, rng, effect):
    """Eight types, of which the first grows with `effect`."""
    odds = noise(obs, 8, rng) + np.linspace(1, -1, 8) + rng.gumbel(size=(len(obs), 8))
    odds[:, 0] += effect
    return ad.AnnData(obs=obs.assign(type=pd.Categorical(odds.argmax(axis=1).astype(str))))


@pytest.mark.parametrize("design", DESIGNS)
def test_a_type_that_grows_does_not_make_the_others_shrink(design):
    rng, tables = np.random.default_rng(0), []
    for _ in range(12):
        obs = study(design, rng, (100, 600))
        adata = tissue(obs, rng, np.log(5) * obs["ill"].to_numpy())
        adata.obs.loc[adata.obs_names[::500], "ill"] ^= 1  # mislabelled cells
        mm.tl.abundance(adata, "type", condition="ill", sample_key="donor")
        tables.append(mm.get.abundance(adata, "type"))
    grown, others = (pd.concat(tables).query(f"group {sign} '0'") for sign in ("==", "!="))
    assert holds_level(others["p_value"]) and (grown["q_value"] <= 0.05).mean() > 0.8
    assert grown["log2_fold_change"].mean() == pytest.approx(np.log2(5), abs=0.3)


def test_abundance_takes_a_trend_and_counts_patients_not_biopsies():
    rng = np.random.default_rng(0)
    obs = study("3 v 9", rng, (300, 400))
    obs = obs.assign(dose=obs["donor"] % 4, biopsy=3 * obs["donor"] + np.arange(len(obs)) % 3)
    adata = tissue(obs, rng, np.log(2) * obs["dose"].to_numpy())
    mm.tl.abundance(adata, "type", condition="dose", sample_key="biopsy")
    table = mm.get.abundance(adata, "type")
    assert len(table) == 8 and set(table["n_condition"]) == {12}
    assert table.query("q_value <= 0.01")["log2_fold_change"].tolist() == pytest.approx([1], abs=0.2)


@pytest.mark.parametrize("design", ["3 v 9", "paired"])
def test_clinical_tests_hold_their_level_between_donors(design):
    rng, found = np.random.default_rng(0), []
    for _ in range(30):
        obs = study(design, rng, (100, 200))
        adata = tissue(obs.assign(age=rng.normal(size=20)[obs["donor"]]), rng, 0)
        mm.tl.clinical(adata, "type", columns=["ill", "age"], sample_key="donor", n_permutations=99)
        found.append(mm.get.clinical(adata, "type")["p_value"])
    assert holds_level(np.ravel(found))


@pytest.mark.parametrize("rows_a_donor", [1, 2])
def test_clinical_columns_are_adjusted_for_a_confounder(rows_a_donor):
    rng, older = np.random.default_rng(0), np.arange(150) % 2
    age = rng.normal(size=150) + 1.5 * older
    values = rng.normal(size=(150, 45)) + age[:, None] + 1.5 * np.outer(older, np.arange(45) < 3)
    kinds = [lambda x: x, lambda x: x > 1, lambda x: np.digitize(x, [0, 1.5]).astype(str)]
    obs = pd.DataFrame({f"v{at}": kinds[at % 3](column) for at, column in enumerate(values.T)})
    columns, obs = list(obs), obs.assign(age=age, group=older, donor=range(150))
    adata = ad.AnnData(obs=pd.concat([obs] * rows_a_donor, ignore_index=True).rename(index=str))
    mm.tl.clinical(adata, "group", columns=[*columns, "age"], covariates="age", n_permutations=499)
    p_values = mm.get.clinical(adata, "group").set_index("variable")["p_value"]
    assert holds_level(p_values[columns[3:]]) and p_values[[*columns[:3], "age"]].max() < 0.01
    with pytest.raises(ValueError, match="'group' is confounded"):
        mm.tl.clinical(adata, "group", columns="v0", covariates="group")


def test_passengers_of_hypermutated_tumours_are_not_drivers():
    rng, subtype = np.random.default_rng(0), np.arange(120) % 3
    flags = rng.random((120, 100)) < (rng.lognormal(-3, 0.8, 120) * np.where(subtype == 0, 4, 1))[:, None]
    flags[:, 0] = rng.random(120) < np.where(subtype == 1, 0.7, 0.05)
    mdata = as_mudata(gene=flags.astype(float))
    mdata.obs["subtype"] = subtype
    for given_burden in (False, True):
        mm.tl.clinical(mdata, "subtype", mutations="gene", given_burden=given_burden, n_permutations=499)
        p_values = mm.get.clinical(mdata, "subtype").set_index("variable")["p_value"]
        assert p_values[["gene0", "mutation burden"]].max() < 0.005
        assert holds_level(p_values.drop(["gene0", "mutation burden"])) == given_burden
    assert mm.get.characteristics(mdata, "subtype")["Level"].iloc[-1] == "median (quartiles)"


@pytest.mark.parametrize("by_donor", [False, True])
def test_gene_sets_allow_for_expression_and_correlation(by_donor):
    rng, side = np.random.default_rng(0), np.arange(60) % 2
    # Genes rise in level with their number, vary together in blocks of 20, and only the common can differ.
    values = (
        rng.normal(size=(60, 2000)) + rng.normal(size=(60, 100)).repeat(20, axis=1) + np.arange(2000) / 100
    )
    values += np.outer(side, (np.arange(2000) >= 1000) * rng.exponential(0.5, 2000))
    values[:, 100:120] -= 2 * side[:, None]
    sets = {f"block{at}": range(20 * at, 20 * at + 20) for at in range(50)}
    sets |= {f"common{at}": 1200 + rng.choice(800, 40, replace=False) for at in range(50)}
    rows = np.arange(60).repeat(1 + 4 * by_donor)
    obs = pd.DataFrame({"side": side[rows], "donor": rows, "type": "T"}).rename(index=str)
    adata = ad.AnnData(values[rows] + rng.normal(0, 0.5, (len(rows), 2000)), obs)
    adata.var_names = [f"GENE{at}" for at in range(2000)]
    mm.tl.markers(adata, "side", reference="0", within="type" if by_donor else None)
    mm.tl.enrichment(
        adata, "side", gene_sets={name: [f"Gene{at}" for at in own] for name, own in sets.items()}
    )
    table = mm.get.enrichment(adata, "side")
    assert table.loc[0, ["gene_set", "direction", "overlap"]].tolist() == ["block5", "down", 20]
    assert table["q_value"][0] < 0.05 and holds_level(table["p_value"][1:])
    assert ("within" in table) == by_donor
