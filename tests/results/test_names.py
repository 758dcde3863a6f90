"""Modules keep the names that the user gave them, everywhere."""

import re

import numpy as np
import pandas as pd
import pytest
from analysed_cohort import NAMED, cohort, report_text
from matplotlib.text import Text

import monet_mudata as mm
from monet_mudata._runtime.offscreen import offscreen

NEW = {"M1": "Luminal", "M2": "Unknown", "M3": "Basal <b>"}
SWAP = {"M1": "M2", "M2": "M3", "M3": "M1"}


def by_pandas(mdata, names):
    mdata.obs["monet"] = mdata.obs["monet"].cat.rename_categories(names)


def as_text(mdata, names):
    mdata.obs["monet"] = mdata.obs["monet"].astype(str).map(names)


@pytest.mark.parametrize("names", [NEW, SWAP], ids=["new", "swapped"])
@pytest.mark.parametrize("rename", [by_pandas, as_text, mm.tl.rename_modules])
def test_every_table_and_call_has_the_new_names(mdata, original, rename, names, tmp_path):
    rename(mdata, names)
    mm.io.write_h5mu(mdata, tmp_path / "named.h5mu")
    saved = mm.io.read_h5mu(tmp_path / "named.h5mu")
    for table, groups in NAMED.items():
        assert list(groups(saved)) == [names[name] for name in groups(original)], table
    for key in ("monet", "monti"):
        before, after = (mm.tl.classify(cohort(), each, key=key, copy=True) for each in (original, saved))
        assert list(after.obs[key]) == list(before.obs[key].map(names))


def test_figures_and_the_report_have_the_new_names(mdata, tmp_path):
    by_pandas(mdata, NEW)
    draw = mm.pl
    for figure in (
        draw.coverage,
        draw.scores,
        draw.graph,
        draw.survival,
        draw.stability,
        draw.monti_confusion,
    ):
        with offscreen():
            texts = np.ravel(figure(mdata))[0].figure.findobj(Text)
        shown = " ".join(text.get_text() for text in texts)
        assert "Luminal" in shown and not re.search(r"\bM\d\b", shown), figure.__name__
    page = report_text(mdata, tmp_path)
    assert all(name in page for name in NEW.values()) and not re.search(r"\bM\d\b", page)
    assert "MONET found 3 modules" in page and "MONTI picked" in page and "Log-rank" in page


def test_rename_modules_rewrites_the_slots_themselves(mdata):
    mdata.uns["monet_colors"] = ["red", "green", "blue"]
    mm.tl.rename_modules(mdata, {"M2": "Basal"})
    names = ["M1", "Basal", "M3"]
    assert list(mdata.uns["monet"]["coverage"].index) == list(mdata.uns["monti"]["groups"]) == names
    assert list(mdata.uns["monet_survival"]["groups"]["group"]) == names
    assert list(mdata.obs["monti"].cat.categories) == names
    assert list(mdata.uns["monet_colors"]) == ["red", "green", "blue"]


def test_a_subset_keeps_the_names_of_the_modules_that_it_lost(mdata):
    mm.tl.rename_modules(mdata, NEW)
    subset = mdata[(mdata.obs["monet"] == "Luminal").to_numpy()].copy()
    assert list(mm.get.modules(subset).index) == list(NEW.values())


def test_modules_of_one_name_merge(mdata, original, tmp_path):
    merging = {"M1": "T", "M2": "B", "M3": "T"}
    mdata.uns["monet_colors"] = ["red", "green", "blue"]
    mm.tl.rename_modules(mdata, merging)
    assert mdata.obs["monet"].value_counts().to_dict() == {"T": 48, "B": 24}
    assert list(mdata.uns["monet_colors"]) == ["red", "green"]
    assert mm.get.modules(mdata)["size"].to_dict() == {"T (M1)": 30, "B": 24, "T (M3)": 18}
    before, after = (mm.tl.classify(cohort(), each, copy=True) for each in (original, mdata))
    assert list(after.obs["monet"]) == list(before.obs["monet"].astype(str).map(merging))
    assert list(mm.get.scores(after)) == ["T (M1)", "B", "T (M3)"]
    assert list(mm.get.stability(mdata)["group"]) == ["T (M1)", "B", "T (M3)"]
    with pytest.raises(ValueError, match="have changed"):
        mm.get.markers(mdata)
    assert "divides the 72 samples into 2 modules" in report_text(mdata, tmp_path)


def test_levels_outlast_a_merge(mdata, tmp_path):
    mm.tl.levels(mdata, n_resamples=2)
    before = mm.get.levels(mdata)
    mm.tl.rename_modules(mdata, {"M1": "T", "M3": "T"})
    after = mm.get.levels(mdata)
    assert [each.cat.codes.tolist() for _, each in after.items()] == [
        each.cat.codes.tolist() for _, each in before.items()
    ]
    assert "T (M1)" in after.to_numpy()
    with offscreen():
        for draw in (mm.pl.levels, mm.pl.stability):
            draw(mdata)
    mm.write_workbook(mdata, tmp_path / "tables.xlsx")


def test_corrected_samples_leave_the_modules_their_names(mdata):
    by_pandas(mdata, NEW)
    mdata.obs.loc["s0", "monet"] = "Unknown"
    mdata.obs.loc["s1", "monet"] = np.nan
    assert list(mm.get.scores(mdata)) == list(NEW.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": {"M9": "A"}}, "no module 'M9'; the modules are 'M1'"),
        ({"names": {"M1": "A", "M2": " "}}, "new name of 'M2'"),
        ({"names": ["A", "B", "C"]}, "new name by the current one"),
        ({"names": {"M1": "A"}, "key": "monet_markers"}, "holds no modules"),
    ],
)
def test_bad_names_change_nothing(mdata, original, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mm.tl.rename_modules(mdata, **options)
    pd.testing.assert_frame_equal(mdata.obs, original.copy().obs)
