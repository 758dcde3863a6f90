"""What holds for any shape of cohort and any pattern of missing values."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
from awkward_cohorts import cohort, frame
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import monet_mudata as mm

pytestmark = pytest.mark.filterwarnings("ignore:.*(not unique|intersecting|Duplicated)")

seeded = settings(
    derandomize=True,
    max_examples=12,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
SCALES = [lambda x: x, lambda x: np.exp(x).round(), lambda x: (x > 1.5) * 1.0, lambda x: x.round()]


@st.composite
def omics(draw, fewest_genes=1):
    """One to three tables. The first has every sample; any may have scattered gaps."""
    n, rng = draw(st.integers(18, 90)), np.random.default_rng(draw(st.integers(0, 1000)))
    tables = {"protein": None}
    for name in ["rna", "protein", "mirna"][: draw(st.integers(1, 3))]:
        table = draw(st.sampled_from(SCALES))(
            frame(n, draw(st.integers(fewest_genes, 40)), rng.integers(1000))
        )
        table = table.mask(rng.random(table.shape) < draw(st.sampled_from([0, 0.05, 0.4])))
        share = 1 if name == "rna" else draw(st.sampled_from([1, 0.8, 0.3]))
        tables[name] = table.sample(frac=share, random_state=rng)
    return tables


@pytest.mark.parametrize("weighting", ["adaptive", "consensus", "gmm"])
@seeded
@given(tables=omics())
def test_modules_are_consistent_and_survive_a_file(tmp_path_factory, weighting, tables):
    mdata = cohort(**tables)
    mm.tl.monet(mdata, weighting=weighting, n_restarts=2)
    path = tmp_path_factory.mktemp("result") / "out.h5mu"
    mm.io.write_h5mu(mdata, path)
    saved = md.read_h5mu(path)
    result, labels = saved.uns["monet"], saved.obs["monet"]
    assert labels.dropna().to_dict() == mdata.obs["monet"].dropna().to_dict()

    sizes = [int((labels == module).sum()) for module in result["modules"].index]
    assert sizes == list(result["modules"]["size"]) == sorted(sizes, reverse=True)
    assert all(size >= result["params"]["min_size"] for size in sizes)
    assert result["coverage"].any(axis=1).all()
    assert result["modules"]["p_value"].between(0, 1).all()
    assert np.isfinite(saved.obsm["monet_scores"]).all()
    assert saved.obs["monet_score"][labels.notna()].sum() / 2 == pytest.approx(result["objective"], rel=1e-3)
    for name, omic in saved.mod.items():
        measured = saved.obs_names.isin(omic.to_df().dropna(how="all").index)
        assert saved.obs[f"monet_score_{name}"][~measured].isna().all()


@seeded
@given(tables=omics())
def test_the_order_of_rows_and_omics_does_not_matter(tables):
    turned = {name: None if table is None else table[::-1] for name, table in tables.items()}
    first, second = cohort(**tables), md.MuData(dict(reversed(cohort(**turned).mod.items())))
    for mdata in (first, second):
        mm.tl.monet(mdata, n_restarts=2)
    assert first.obs["monet"].dropna().to_dict() == second.obs["monet"].dropna().to_dict()


@pytest.mark.parametrize("key", ["monet", "monti"])
@seeded
@given(tables=omics(fewest_genes=9))
def test_a_sample_is_classified_alike_alone_or_among_others(key, tables):
    reference = cohort(**tables)
    if key == "monti":
        mm.tl.monti(reference, "subtype", rank=3)
        assert (reference.obsm["X_monti"][reference.obs["monti"].notna()] >= 0).all()
    else:
        mm.tl.monet(reference, n_restarts=2)
    together = mm.tl.classify(cohort(**tables), reference, key=key, copy=True)
    name = tables["rna"].count(axis=1).idxmax()
    rows = {
        omic: table.loc[[name]] if name in getattr(table, "index", ()) else None
        for omic, table in tables.items()
    }
    alone = mm.tl.classify(cohort(**rows), reference, key=key, copy=True)
    pd.testing.assert_frame_equal(
        mm.get.assignments(alone, key), mm.get.assignments(together, key).loc[[name]], rtol=1e-2, atol=1e-3
    )
