"""The R package's own tests go on to compare each function's options and defaults."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import monet_mudata as mm
from monet_mudata import bridge
from monet_mudata.bridge.names import FUNCTIONS
from monet_mudata.bridge.options import as_options

R_PACKAGE = Path(__file__).parents[2] / "R"


def test_every_public_function_has_an_r_name():
    parts = ("tl", "get", "pl", "pp")
    public = {f"{part}.{name}" for part in parts for name in getattr(mm, part).__all__}
    assert sorted(FUNCTIONS.values()) == sorted(
        {*public, "nonnegative_cp", "write_report", "write_workbook", "io.write_model"}
    )


def test_the_r_package_exports_them_and_is_of_this_release():
    assert set(FUNCTIONS) <= set(re.findall(r"export\((\w+)\)", (R_PACKAGE / "NAMESPACE").read_text()))
    assert f"Version: {mm.__version__}\n" in (R_PACKAGE / "DESCRIPTION").read_text()
    assert f".protocol <- {bridge.PROTOCOL}L" in (R_PACKAGE / "R" / "core.R").read_text()


def test_r_values_become_what_the_signature_asks_for():
    arguments = {
        "x": None,
        "nModules": 3.0,
        "resolution": np.array([1.5]),
        "experiments": pd.Series(["rna"], ["ignored name"]),
        "omicWeights": pd.Series([0.5], ["rna"]),
        "dimred": {"rna": "PCA"},
        "axis": "features",
    }
    options = as_options("runMONET", arguments)
    assert options == {
        "data": None,
        "n_modules": 3,
        "resolution": 1.5,
        "mods": ["rna"],
        "omic_weights": {"rna": 0.5},
        "use_rep": {"rna": "X_pca"},
        "axis": "var",
    }
    assert type(options["n_modules"]) is int


def test_a_numbered_group_is_named_by_text():
    assert as_options("getMarkers", {"x": None, "groups": 2.0})["groups"] == "2"


def test_a_vector_of_one_is_a_list_only_where_text_would_not_do():
    assert as_options("promoterMap", {"features": "chr1:1-2", "genes": None})["features"] == ["chr1:1-2"]
    options = as_options("compareMONTIOmics", {"x": None, "groupby": "a", "subsets": "rna", "genes": "all"})
    assert (options["subsets"], options["genes"]) == (["rna"], "all")


def test_evaluations_take_the_options_of_monti():
    assert (
        as_options("crossValidateMONTI", {"x": None, "groupby": "a", "topFraction": 0.5})["top_fraction"]
        == 0.5
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n_modules": 2}, "no option 'n_modules'.*nModules"),
        ({"minSize": np.array([1, 2])}, "takes one value"),
        ({"init": np.array([1, 2])}, "takes one name"),
        ({"keyAdded": 3.0}, "not 3.*nModules"),
        ({"layer": "a"}, "no option 'layer'.*assay"),
        ({"axis": "var"}, "'samples' or 'features'"),
    ],
)
def test_bad_options_are_named(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        as_options("runMONET", {"x": None, **arguments})
