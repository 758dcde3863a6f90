"""Survival within strata, up to a time and by pairs; and the table of patients."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from findings_data import planted_cohort

import monet_mudata as mm

R_SCRIPT = """
if (!requireNamespace("survival", quietly = TRUE)) quit(status = 77)
library(survival)
for (d in split(all <- read.csv("stdin"), all$cohort)) {
  d <- d[d$site != "", ]
  d$event[d$time > d$end] <- 0
  d$time <- pmin(d$time, d$end)
  test <- function(d) survdiff(Surv(time, event) ~ group + strata(site, sex), d)$chisq
  pairs <- combn(sort(unique(d$group)), 2, function(pair) test(d[d$group %in% pair, ]))
  rest <- test(transform(d, group = group == "g0"))
  fit <- coxph(Surv(time, event) ~ group + age + strata(site, sex), d)
  values <- c(test(d), rest, pairs, coef(fit), sqrt(diag(vcov(fit))), cox.zph(fit)$table)
  cat(sprintf("%.12g", values), "\n")
}
"""


def patients(n, n_groups=3, n_sites=3, seed=0):
    rng = np.random.default_rng(seed)
    group, site = np.arange(n) % n_groups, rng.integers(n_sites, size=n)
    obs = {
        "group": [f"g{code}" for code in group],
        "site": np.where(np.arange(n) < 3, None, np.array(list("abc"))[site]),
        "sex": rng.choice(["f", "m"][:n_sites], n),
        "age": rng.normal(60, 10, n),
        "time": (rng.weibull(1 + group / 2) * 6 * (1 + site)).round(),
        "event": (rng.random(n) < 0.7).astype(int),
    }
    return AnnData(obs=pd.DataFrame(obs, [f"s{i}" for i in range(n)]))


def survival(adata, **options):
    mm.tl.survival(adata, "group", time="time", event="event", **{"n_permutations": 200} | options)
    return mm.get.survival(adata, "group").iloc[0]


@pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
def test_strata_cut_off_pairs_and_proportional_hazards_match_r(tmp_path):
    cohorts, ends = [patients(40, 2, 1), patients(90, 3, 3), patients(400, 5, 2)], [1000, 12, 7.5]
    table = pd.concat(a.obs.assign(cohort=k, end=ends[k]) for k, a in enumerate(cohorts))
    (tmp_path / "check.R").write_text(R_SCRIPT)
    answer = subprocess.run(
        ["Rscript", tmp_path / "check.R"], input=table.to_csv(), capture_output=True, text=True
    )
    if answer.returncode == 77:
        pytest.skip("needs R's survival package")
    for adata, end, line in zip(cohorts, ends, answer.stdout.splitlines(), strict=True):
        ours = [
            [survival(adata, covariates="age", strata=["site", "sex"], max_time=end)["statistic"]],
            mm.get.survival(adata, "group", per_group=True)["statistic"][:1],
            mm.get.survival(adata, "group", pairwise=True)["statistic"],
            *mm.get.cox(adata, "group")[["coefficient", "standard_error"]].to_numpy().T,
            *mm.get.proportional_hazards(adata, "group")[["statistic", "df", "p_value"]].to_numpy().T,
        ]
        np.testing.assert_allclose(np.concatenate(ours), np.loadtxt(io.StringIO(line)), rtol=1e-4)


def test_strata_remove_a_difference_that_is_the_sites():
    adata, rng = patients(200), np.random.default_rng(1)
    is_grim = rng.random(200) < np.where(adata.obs["group"] == "g0", 0.85, 0.15)
    adata.obs["site"], adata.obs["time"] = is_grim, rng.exponential(np.where(is_grim, 1, 20))
    assert survival(adata)["p_value"] < 0.01
    test = survival(adata, strata="site", n_permutations=2000)
    assert test["p_value"] > 0.1
    assert test["p_value"] == pytest.approx(test["p_asymptotic"], abs=0.06)


def test_crossing_curves_fail_the_check_of_proportional_hazards():
    adata = patients(300, n_sites=1)
    adata.obs.loc[adata.obs["group"] == "g2", "event"] = 0  # such a group must not spoil the test
    adata.obs["time"] = np.random.default_rng(0).weibull(np.where(adata.obs["group"] == "g0", 0.6, 3))
    survival(adata, covariates="age")
    check = mm.get.proportional_hazards(adata, "group").set_index("variable")
    assert check["p_value"]["group"] < 1e-4 < 0.05 < check["p_value"]["age"]
    assert list(check["df"]) == [1, 1, 2]


def test_pairs_follow_new_names_and_need_an_event():
    adata = patients(60)
    adata.obs["group"] = adata.obs["group"].astype("category")
    adata.obs.loc[adata.obs["group"] != "g0", "event"] = 0
    survival(adata, max_time=10)
    adata.obs["group"] = adata.obs["group"].cat.rename_categories({"g2": "last"})
    pairs = mm.get.survival(adata, "group", pairwise=True)
    assert list(pairs["group"] + " " + pairs["versus"]) == ["g0 g1", "g0 last", "g1 last"]
    assert list(pairs["q_value"].isna()) == [False, False, True]
    follow_up = mm.get.follow_up(adata, "group")
    assert follow_up["time"].equals(adata.obs["time"].clip(upper=10))
    assert follow_up["event"].sum() == adata.obs.query("time <= 10")["event"].sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strata": "age"}, "amounts, not strata"),
        ({"strata": "copy"}, "No stratum holds both"),
        ({"strata": "sex", "covariates": "sex"}, "already in the model"),
        ({"max_time": "5y"}, "`max_time` must be above 0"),
        ({"max_time": 0.5}, "by `max_time` 0.5"),
    ],
)
def test_bad_strata_and_cut_offs_are_named(options, message):
    adata = patients(60)
    adata.obs["copy"], adata.obs["time"] = adata.obs["group"], adata.obs["time"] + 1
    with pytest.raises(ValueError, match=message):
        survival(adata, **options)


def test_characteristics_are_those_of_the_grouped_samples():
    mdata = planted_cohort()
    mdata.obs.loc[["s0", "s3"], "sex"] = "[Not Available]"
    mm.tl.clinical(mdata, "group", columns=["age", "sex"], mutations="mutations", n_permutations=99)
    table, obs = mm.get.characteristics(mdata, "group"), mdata.obs.dropna(subset="group")
    assert list(table.columns[2:4]) == ["All (n = 84)", "A (n = 28)"]
    assert list(table["Level"][:5]) == ["median (quartiles)", "f", "m", "(missing)", "mutated"]
    own = obs[obs["group"] == "A"]
    women, mutated = (own["sex"] == "f").sum(), int(mdata["mutations"][own.index, "m0"].X.sum())
    assert list(table["A (n = 28)"][[0, 1, 3, 4]]) == [
        "{:.3g} ({:.3g} to {:.3g})".format(*own["age"].quantile([0.5, 0.25, 0.75])),
        f"{women} ({women / 26:.0%})",
        "2",
        f"{mutated} ({mutated / 28:.0%})",
    ]
    assert (table["Characteristic"][4], table["p"][4], table["p"][2]) == ("m0", "≤ 0.01", "")
    tidy = mm.get.characteristics(mdata, "group", tidy=True).query("variable == 'age'")
    assert list(tidy["median"]) == [obs["age"].median(), *obs.groupby("group", observed=True)["age"].median()]


def test_characteristics_count_each_donor_once():
    adata = patients(60)
    adata.obs["donor"] = [f"d{min(row, 9)}" for row in range(60)]
    adata.obs["sex"] = np.where(adata.obs["donor"] == "d9", "m", "f")
    mm.tl.clinical(adata, "group", columns="sex", n_permutations=20)
    table = mm.get.characteristics(adata, "group")
    assert list(table["All (donors = 10)"]) == ["9 (90%)", "1 (10%)"]
    assert list(table["g0 (donors = 4)"]) == ["3 (75%)", "1 (25%)"]
