"""The models behind markers and abundance, against R's edgeR 3.40, limma 3.54 and glm."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from statsmodels.api import OLS

import monet_mudata as mm
from monet_mudata.stats.association import association_test
from monet_mudata.stats.counts import deviances, fit_counts

DESIGNS = {"age": {"sample_key": "tube", "covariates": "age"}, "pair": {"sample_key": "pair"}}
ILL, PAIR = np.arange(12) % 2, np.arange(12) // 2
AGE = np.array([34, 51, 47, 62, 29, 44, 58, 71, 39, 40, 66, 55.0])


def counts():
    """Twelve donors of unequal depth. The first four of 80 genes are doubled in the ill."""
    rng = np.random.RandomState(0)
    means = np.outer(rng.uniform(0.5, 2, 12), rng.lognormal(4.5, 0.7, 80))
    means[:, :4] *= 1 + ILL[:, None]
    return rng.poisson(means * rng.gamma(20, 1 / 20, means.shape)).astype(float)


def measurements():
    rng = np.random.RandomState(1)
    values = rng.normal(size=(12, 80)) * rng.lognormal(0, 0.4, 80) + 2 * np.outer(ILL, np.arange(80) < 4)
    return values.round(2)


def mutations():
    """Each sample's group, log burden and flag."""
    rng = np.random.RandomState(2)
    group = np.arange(90) % 3
    burden = rng.normal(group / 2).round(2)
    return group, burden, (rng.random_sample(90) < 1 / (1 + np.exp(1 - burden))).astype(int)


def markers(values, groupby="ill", **options):
    obs = pd.DataFrame({"ill": ILL, "age": AGE, "pair": PAIR, "tube": range(12)}).rename(index=str)
    adata = ad.AnnData(values, obs)
    mm.tl.markers(adata, groupby, reference="0" if groupby == "ill" else None, **options)
    return mm.get.markers(adata, groupby).set_index("position").sort_index()


@pytest.mark.parametrize(
    ("design", "starts", "coefficients", "deviance"),
    [
        ([AGE, ILL], [0], [0.596164, 0.632934, 0.577003, 0.641410], [6.819912, 4.672192, 8.968905, 8.417416]),
        (
            [ILL],
            range(0, 12, 2),
            [0.627535, 0.630828, 0.566585, 0.616871],
            [5.720884, 2.303551, 6.083859, 6.431615],
        ),
    ],
)
def test_the_count_model_is_edgers(design, starts, coefficients, deviance):
    # glmFit(y, ~ age + ill, dispersion = 0.05, offset = log(colSums(y)), prior.count = 0), and ~ pair + ill
    y = counts().T
    fit = fit_counts(
        y[:4], np.tile(y.sum(axis=0), (4, 1)), np.full(12, 0.05), np.array(design), np.array(starts)
    )
    np.testing.assert_allclose(fit.coefficient, coefficients, atol=1e-4)
    np.testing.assert_allclose(deviances(y[:4], fit.means, 0.05).sum(axis=1), deviance, atol=1e-4)
    np.testing.assert_allclose(fit.leverages.sum(axis=1), len(design) + len(starts))


@pytest.mark.parametrize(
    ("design", "changes", "roots"),
    [
        ("age", [0.877, 0.929, 0.852, 0.946, -0.045, -0.132], [4.41, 4.34, 4.01, 4.54, -0.24, -0.64]),
        ("pair", [0.920, 0.925, 0.833, 0.906, -0.075, -0.040], [4.92, 4.58, 4.20, 4.59, -0.42, -0.20]),
    ],
)
def test_summed_counts_agree_with_edgers_quasi_likelihood_test(design, changes, roots):
    # glmQLFTest(glmQLFit(estimateDisp(calcNormFactors(DGEList(y)), X), X)): logFC and the signed root of F.
    # Sizes and dispersions are estimated in another way, so the two are only close.
    table = markers(counts(), **DESIGNS[design])[:6]
    np.testing.assert_allclose(table["log2_fold_change"], changes, atol=0.06)
    np.testing.assert_allclose(table["statistic"], roots, rtol=0.1, atol=0.3)


@pytest.mark.parametrize(
    ("options", "t", "p"),
    [
        (DESIGNS["age"], [1.183726, 4.481722, 6.445810], [2.569270e-01, 5.626445e-04, 1.814693e-05]),
        ({"covariates": "age"}, [1.183726, 4.481722, 6.445810], [2.569270e-01, 5.626445e-04, 1.814693e-05]),
        (DESIGNS["pair"], [1.813074, 7.395449, 6.794414], [1.007360e-01, 2.706283e-05, 5.460330e-05]),
    ],
)
def test_the_moderated_t_is_limmas(options, t, p):
    # eBayes(lmFit(values, ~ age + ill)), and ~ pair + ill
    table = markers(measurements(), **options)[:3]
    np.testing.assert_allclose(table[["statistic", "p_value"]].T, [t, p], rtol=1e-4)


@pytest.mark.parametrize("container", [np.array, sp.csr_matrix])
@pytest.mark.parametrize(("tested", "other"), [("ill", "age"), ("age", "ill")])
def test_each_feature_is_fitted_on_the_values_that_it_has(container, tested, other):
    values = measurements()
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    table = markers(container(values), tested, covariates=other)
    design = np.c_[ILL, AGE, np.ones(12)]
    fits = [OLS(values[:, at], design, missing="drop").fit() for at in table.index]
    assert len(table) > 75
    np.testing.assert_allclose(
        table["difference"], [fit.params[int(tested == "age")] for fit in fits], atol=1e-5
    )


def test_the_score_test_given_the_burden_is_glms():
    # anova(glm(flag ~ burden + factor(group), binomial), test = "Rao")
    group, burden, flag = mutations()
    flags, groups = (pd.Series(each.astype(str), dtype="category") for each in (flag, group))
    test = association_test(flags, groups, None, 1, np.random.default_rng(0), None, burden[:, None]).iloc[0]
    assert test[["statistic", "df", "p_asymptotic"]].tolist() == pytest.approx(
        [1.81569, 2, 0.40339], rel=1e-4
    )
    assert test["p_value"] == pytest.approx(0.40339, abs=0.05)
