import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import mudata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from findings_data import planted_cohort

import monet_mudata as mm
from monet_mudata.cli import main
from monet_mudata.report.blocks import listing, p_value, percent, two_places

MARKUP = "<script>alert(1)</script> & {{ 7 * 7 }} $x$"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.links = "", set(), []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def one_omic(group=None):
    adata = planted_cohort()["protein"].copy()
    adata.obs["group"] = planted_cohort().obs["group"] if group is None else group
    return adata


def test_a_whole_report_from_the_command_line(tmp_path, path):
    mdata = planted_cohort()
    mm.tl.monet(mdata, mods=["rna", "protein"], n_restarts=2)
    mdata.write_h5mu(tmp_path / "in.h5mu")
    (tmp_path / "sets.gmt").write_text("\t".join(["planted", "", *(f"g{i}" for i in range(10))]))
    options = (
        "--time time --event event --covariates sex --clinical age sex --mutations mutations --n-resamples 2"
    )
    files = [tmp_path / "in.h5mu", "--output", path, "--gene-sets", tmp_path / "sets.gmt"]
    files += ["--max-time", 900, "--workbook", tmp_path / "tables.xlsx"]
    assert main(["report", *map(str, files), *options.split()]) == 0

    page, first = Page(path), mdata.obs["monet"]["s0"]
    for finding in [
        "MONET found 3 modules among the 90 samples.",
        "3 of 3 modules came back in reruns, and",
        "Survival differs between the modules.",
        f"{first} does worse than the rest.",
        "Adjusted for sex, the difference remains",
        "up to 900",
        "Each pair of modules",
        f"All (n = {mdata.obs['monet'].count()})",
        "under the annotations that differ most",
        "m0 mutation",
        f"planted in {first}",
        "optimistic",
        f"monet-mudata {mm.__version__}",
        "Rappoport",
    ]:
        assert finding in page.text
    assert re.search("No clear difference in [^.]*sex", page.text)
    assert all(link.startswith(("data:image/svg+xml", "#")) for link in page.links)
    assert not re.search(r"\bs\d\d\b|\bnan\b", page.text)
    assert pd.read_excel(tmp_path / "tables.xlsx", "Kaplan-Meier")["time"].max() == 900


def test_users_text_stays_text_and_their_object_is_unchanged(path):
    mdata = planted_cohort(names=(MARKUP, "癌\x02", "C"))
    mdata["protein"].var_names = [f"{MARKUP}{name}" for name in mdata["protein"].var_names]
    before = mdata.obs.copy()
    mm.write_report(mdata, path, groupby="group", time="time", event="event", title=MARKUP)
    page = Page(path)
    assert f"{MARKUP}p0" in page.text
    assert "script" not in page.tags
    for link in page.links:
        if link.startswith("data:"):
            assert (
                ElementTree.fromstring(base64.b64decode(link.partition(",")[2])).find(".//{*}script") is None
            )
    assert not mdata.uns
    pd.testing.assert_frame_equal(mdata.obs, before)


def test_noise_gives_a_report_that_says_so(path):
    adata = AnnData(np.random.default_rng(0).normal(size=(60, 200)))
    adata.obs["time"], adata.obs["event"] = 1.0, 1
    mm.tl.monet(adata)
    mm.write_report(adata, path, time="time", event="event")
    assert "No modules were found among the 60 samples." in Page(path).text


def test_stored_findings_are_shown_until_the_groups_change(path):
    adata = one_omic()
    adata.obs["batch"] = np.arange(adata.n_obs) % 3 == 0
    mm.tl.clinical(adata, "group", columns="batch", n_permutations=200)
    mm.write_report(adata, path, groupby="group")
    assert "The groups differ in batch." in Page(path).text
    adata.obs["group"] = adata.obs["group"].to_numpy()[::-1]
    mm.write_report(adata, path, groupby="group", overwrite=True)
    assert "batch" not in Page(path).text


def test_backed_files_and_views_work(tmp_path, path):
    mudata.MuData({"protein": one_omic()}).write_h5mu(tmp_path / "in.h5mu")
    backed = mudata.read_h5mu(tmp_path / "in.h5mu", backed=True)
    mm.write_report(backed, path, groupby="protein:group")
    assert "Every group has markers." in Page(path).text
    assert backed["protein"].X[0].shape == (12,)
    mm.write_report(one_omic("only")[:40], path, groupby="group", overwrite=True)
    assert "With one group there is nothing to compare." in Page(path).text


def test_modules_of_genes_leave_out_the_omics_that_were_not_clustered(path):
    mdata = planted_cohort()
    mdata = mudata.MuData({"rna": mdata["rna"][:, :60].copy(), "protein": mdata["protein"]})
    mm.tl.monet(mdata, axis="var", mods="rna", preprocessing="log", min_size=5, n_restarts=2)
    mm.tl.enrichment(mdata, gene_sets={"planted": [f"g{i}" for i in range(10)]})
    assert set(mm.get.enrichment(mdata)["n_measured"]) == {60}
    mm.write_report(mdata, path, n_resamples=1)
    assert "among the 60 features" in Page(path).text
    assert f"planted in {mdata.var['monet']['g0']}" in Page(path).text


def test_monti_is_shown(path):
    adata = planted_cohort()["rna"][:, :60].copy()
    adata.obs["group"] = planted_cohort().obs["group"]
    mm.tl.monti(adata, "group", rank=5)
    mm.tl.monti_cv(adata, "group", rank=5, n_folds=2)
    mm.write_report(adata, path)
    accuracy = percent(adata.uns["monti_cv"]["summary"]["accuracy"])
    assert f"correctly for {accuracy} of held-out samples" in Page(path).text
    assert mm.get.feature_genes(adata)["gene"][0] in Page(path).text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Neither MONET nor MONTI"),
        ({"groupby": "group", "time": "time"}, "both `time` and `event`"),
        ({"groupby": "group", "clinical": "stage"}, "no 'stage'"),
    ],
)
def test_a_failure_leaves_the_old_page(path, options, message):
    path.write_text("old")
    with pytest.raises(ValueError, match=message):
        mm.write_report(one_omic(), path, overwrite=True, **options)
    assert path.read_text() == "old"


def test_other_files_are_never_replaced(path):
    path.write_text("old")
    with pytest.raises(FileExistsError):
        mm.write_report(one_omic(), path, groupby="group")
    with pytest.raises(ValueError, match=r"must end in \.html"):
        mm.write_report(one_omic(), path.with_suffix(".h5mu"), groupby="group", overwrite=True)


def test_wording():
    assert [listing("abcdef"[:n], 3) for n in (0, 1, 2, 4, 6)] == [
        "",
        "a",
        "a and b",
        "a, b, c and d",
        "a, b, c and 3 more",
    ]
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


def test_rounding_keeps_a_number_on_its_side_of_the_limit():
    assert [two_places(value, 0.75) for value in (0.7496, 0.75, 0.752, 0.8)] == [
        "0.7496",
        "0.75",
        "0.752",
        "0.80",
    ]
    assert [p_value(value) for value in (0.0502, 0.05, 0.0123, np.nan)] == ["0.0502", "0.05", "0.012", "nan"]


def test_many_groups_get_a_dot_plot_and_figures_that_fit(path):
    mdata = planted_cohort(240, names=list("ABCDEFGHIJKL"))
    adata = mdata["protein"].copy()
    adata.obs["group"] = mdata.obs["group"]
    mm.write_report(adata, path, groupby="group")
    assert "A dot's area" in Page(path).text
    assert max(map(int, re.findall(r'width="(\d+)"', path.read_text(encoding="utf-8")))) < 950
