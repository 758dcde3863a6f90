import io
import itertools
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from monet_mudata.stats.cox import cox_model, interaction_model
from monet_mudata.stats.survival import kaplan_meier, log_rank_test, median_survival

TIME = np.array([0, 1, 2, 2, 2, 3, 4, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12, 12, 14, 15, 15, 17, 20.0])
EVENT = np.array([1, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1.0])
GROUP = np.array([0, 0, 1, 0, 2, 0, 1, 0, 2, 1, 0, 0, 1, 2, 2, 1, 0, 1, 2, 2, 1, 2, 1, 2])
AGE = np.array(
    [71, 64, 58, 80, 45, 66, 52, 49, 73, 61, 55, 68, 47, 70, 39, 63, 57, 51, 60, 44, 54, 48, 62, 41.0]
)
ARM = np.arange(24) // 2 % 2


def log_rank(time, event, group, n_permutations=1):
    return pd.DataFrame(log_rank_test(time, event, group, n_permutations, np.random.default_rng(0)))


def variables(group, **covariates):
    return pd.DataFrame({"group": pd.Categorical(group.astype(str)), **covariates})


def test_curve_matches_r():
    # summary(survfit(Surv(time, event) ~ 1), times = c(2, 9, 15))
    curve = kaplan_meier(TIME, EVENT).set_index("time").loc[[2, 9, 15]]
    np.testing.assert_allclose(curve["survival"], [0.833333333333, 0.504842836257, 0.240401350599])
    np.testing.assert_allclose(curve["low"], [0.696811066859, 0.332169184513, 0.100066090580])
    np.testing.assert_allclose(curve["high"], [0.996603638307, 0.767278547207, 0.577546389940])
    assert list(curve["at_risk"]) == [22, 11, 4]


def test_medians_match_r():
    # quantile(survfit(Surv(time, event) ~ group), 0.5)
    assert [median_survival(kaplan_meier(TIME[g == GROUP], EVENT[g == GROUP])) for g in range(3)] == [
        3.5,
        10,
        20,
    ]
    assert np.isnan(median_survival(kaplan_meier(TIME, 0 * EVENT)))


def test_log_rank_matches_r():
    # survdiff(Surv(time, event) ~ group), then ~ I(group == k)
    tests = log_rank(TIME, EVENT, GROUP)
    np.testing.assert_allclose(
        tests["statistic"], [7.40495576538, 6.34333950878, 0.00175031703581, 3.61889876252]
    )
    np.testing.assert_allclose(tests["expected"][1:], [2.54136935719, 5.92263242097, 7.53599822184])
    assert list(tests["df"]) == [2, 1, 1, 1]


def test_permutation_p_matches_full_enumeration():
    time, event = TIME[:10], EVENT[:10]

    def statistic(inside):
        sides = (
            stats.CensoredData.right_censored(time[side], event[side] == 0) for side in (inside, ~inside)
        )
        return stats.logrank(*sides).statistic ** 2

    everything = np.array(
        [statistic(np.isin(range(10), trio)) for trio in itertools.combinations(range(10), 3)]
    )
    inside = np.isin(range(10), [0, 1, 3])
    exact = np.mean(everything >= statistic(inside) - 1e-9)
    test = log_rank(time, event, inside.astype(int), 100_000).iloc[0]
    assert test["p_low"] < exact < test["p_high"]


def test_level_holds_in_small_groups_where_the_asymptotic_test_fails():
    rng = np.random.default_rng(1)
    group = np.repeat([0, 1, 2, 3], [70, 4, 3, 3])
    tests = pd.DataFrame(
        pd.DataFrame(log_rank_test(rng.exponential(size=80), rng.random(80) < 0.3, group, 199, rng)).iloc[0]
        for _ in range(800)
    )
    assert 0.03 < (tests["p_value"] <= 0.05).mean() < 0.07
    assert (tests["p_asymptotic"] <= 0.01).mean() > 0.025


def test_a_group_censored_before_any_event_adds_nothing():
    time, event = np.r_[TIME + 1, 0, 0], np.r_[EVENT, 0, 0]
    tests = log_rank(time, event, np.r_[GROUP, 3, 3], 100)
    assert tests["statistic"][0] == pytest.approx(7.40495576538)
    assert (tests["df"][0], tests["p_value"][4]) == (2, 1)


def test_order_of_samples_changes_nothing():
    order = np.random.default_rng(0).permutation(len(TIME))
    pd.testing.assert_frame_equal(
        log_rank(TIME, EVENT, GROUP, 500), log_rank(TIME[order], EVENT[order], GROUP[order], 500)
    )


def test_cox_matches_r():
    # coxph(Surv(time, event) ~ group + age), against ~ age; and ~ group against ~ 1
    terms, test, _ = cox_model(TIME, EVENT, variables(GROUP, age=AGE))
    np.testing.assert_allclose(terms["coefficient"], [-0.8121239156, -1.3888889863, 0.0789661426], rtol=1e-6)
    np.testing.assert_allclose(terms["standard_error"], [0.6840126802, 0.7664339827, 0.0333640278], rtol=1e-6)
    assert (test["cox_statistic"], test["cox_df"]) == (pytest.approx(3.56121300958), 2)
    assert cox_model(TIME, EVENT, variables(GROUP))[1]["cox_statistic"] == pytest.approx(6.67905063437)


def test_cox_with_a_group_without_events():
    # coxph(Surv(time, event * (group != 2)) ~ group)
    terms, test, _ = cox_model(TIME, EVENT * (GROUP != 2), variables(GROUP))
    assert test["cox_statistic"] == pytest.approx(15.6942971682)
    assert terms["coefficient"][0] == pytest.approx(-1.03271027121)
    assert terms["hazard_ratio"][1] == 0
    assert np.isnan(terms["p_value"][1])
    assert set(cox_model(TIME, EVENT * (GROUP != 0), variables(GROUP))[0]["reference"]) == {"1"}


def test_a_level_without_events_has_rs_trend_statistic_and_no_degree_of_freedom():
    # cox.zph(coxph(Surv(time, event * (group != 2)) ~ group + age)), which counts 2, 1 and 3
    trends = cox_model(TIME, EVENT * (GROUP != 2), variables(GROUP, age=AGE)).proportional_hazards
    np.testing.assert_allclose(trends["statistic"], [1.0572012, 4.1012821, 4.5936807], rtol=1e-5)
    assert list(trends["df"]) == [1, 1, 2]


def test_concordance_matches_r():
    # concordance(coxph(...)) of ~ group + age, ~ age, ~ group + age + strata(arm) and ~ group
    plain, stratified = (cox_model(TIME, EVENT, variables(GROUP, age=AGE), each).test for each in (None, ARM))
    alone = cox_model(TIME, EVENT, variables(GROUP)).test
    found = [plain["c_index"], plain["c_index_covariates"], stratified["c_index"], alone["c_index"]]
    np.testing.assert_allclose(found, [0.76847291, 0.74384236, 0.78350515, 0.72167488])
    assert alone["c_index_covariates"] == 0.5


def test_interactions_match_r():
    # coxph(~ group + group:arm) against ~ group + arm, and ~ age * arm against ~ age + arm
    arm, strata = pd.Categorical(ARM.astype(str)), 0 * ARM
    effects, test = interaction_model(TIME, EVENT, variables(GROUP, arm=arm), strata)
    np.testing.assert_allclose(effects["coefficient"], [-0.11206754, -0.40163889, -1.24199656], rtol=1e-5)
    np.testing.assert_allclose(effects["standard_error"], [0.85242641, 0.86943823, 1.23062687], rtol=1e-5)
    assert (test["interaction_statistic"], test["interaction_df"]) == (pytest.approx(0.59432326), 2)
    effects, test = interaction_model(TIME, EVENT, pd.DataFrame({"age": AGE, "arm": arm}), strata)
    assert [effects["coefficient"].item(), test["interaction_statistic"]] == pytest.approx(
        [-0.017025214, 0.084583083], rel=1e-5
    )
    arm[GROUP == 2] = "0"
    effects, test = interaction_model(TIME, EVENT, variables(GROUP, arm=arm), strata)
    assert effects["coefficient"].isna().tolist() == [False, False, True] and test["interaction_df"] == 1


def test_cox_names_a_useless_covariate():
    with pytest.raises(ValueError, match="'twin' follows entirely"):
        cox_model(TIME, EVENT, variables(GROUP, age=AGE, twin=2 * AGE + 1))
    with pytest.raises(ValueError, match="'site' has one value"):
        cox_model(TIME, EVENT, variables(GROUP, site=0 * AGE))


@pytest.mark.filterwarnings("error")
def test_tiny_and_tied_cohorts_give_p_values():
    rng = np.random.default_rng(0)
    for n in [2, 3, 4, 6, 9] * 12:
        time, group = rng.integers(rng.integers(1, 5), size=n) * 1.0, np.arange(n) % min(n, 3)
        event = np.r_[1.0, rng.random(n - 1) < 0.6]
        assert (
            log_rank(time, event, group, 20)[["p_value", "p_asymptotic"]].stack().between(0, 1).sum()
            == 2 * group.max() + 4
        )
        assert 0 <= cox_model(time, event, variables(group))[1]["cox_p_value"] <= 1


R_SCRIPT = """
if (!requireNamespace("survival", quietly = TRUE)) quit(status = 77)
library(survival)
for (d in split(all <- read.csv("stdin"), all$cohort)) {
  full <- coxph(Surv(time, event) ~ factor(group) + age, d)
  adjusted <- 2 * (full$loglik[2] - coxph(Surv(time, event) ~ age, d)$loglik[2])
  cat(sprintf("%.12g", c(survdiff(Surv(time, event) ~ group, d)$chisq, adjusted, coef(full)[["age"]])), "\n")
}
"""


@pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
def test_random_cohorts_match_r(tmp_path):
    rng = np.random.default_rng(0)
    cohorts = [
        pd.DataFrame(
            {
                "cohort": cohort,
                "time": rng.exponential(8, n).round(),
                "event": (rng.random(n) < 0.6).astype(float),
                "group": np.arange(n) % (2 + cohort),
                "age": rng.normal(60, 10, n),
            }
        )
        for cohort, n in enumerate([20, 50, 120, 300, 600])
    ]
    (tmp_path / "check.R").write_text(R_SCRIPT)
    command = ["Rscript", tmp_path / "check.R"]
    answer = subprocess.run(command, input=pd.concat(cohorts).to_csv(), capture_output=True, text=True)
    if answer.returncode == 77:
        pytest.skip("needs R's survival package")
    for cohort, expected in zip(cohorts, np.loadtxt(io.StringIO(answer.stdout)), strict=True):
        time, event, group, age = (cohort[name].to_numpy() for name in ("time", "event", "group", "age"))
        terms, test, _ = cox_model(time, event, variables(group, age=age))
        ours = [
            log_rank(time, event, group)["statistic"][0],
            test["cox_statistic"],
            terms["coefficient"].iloc[-1],
        ]
        np.testing.assert_allclose(ours, expected, rtol=1e-5)
