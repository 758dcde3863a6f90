"""Hashtags, spike-ins and TCGA's normal tissue make no modules unless they are asked for."""

import numpy as np
import pytest

import monet_mudata as mm
from monet_mudata.inputs.controls import default_omics
from monet_mudata.io.assembly import assemble, named_omic

TUMOURS = [f"TCGA-AA-{number:04}-01A" for number in range(60)]
NORMALS = [f"TCGA-AA-{number:04}-11A" for number in range(20)]
GENES = [f"g{number}" for number in range(40)]


def planted(groups, samples, features=GENES):
    rng = np.random.default_rng(len(features))
    values = rng.normal(0, 2, (max(groups) + 1, len(features)))[groups]
    return named_omic(values + rng.normal(size=values.shape), samples, features)


@pytest.fixture
def tissues():
    return assemble({"rna": planted([0, 1] * 30 + [2] * 20, TUMOURS + NORMALS)})


def test_normal_tissue_joins_no_module_and_changes_none(tissues):
    alone = tissues[TUMOURS].copy()
    mm.tl.monet(alone)
    mm.tl.monet(tissues)
    assert tissues.obs["monet"][NORMALS].isna().all()
    assert tissues.obs["monet"][TUMOURS].equals(alone.obs["monet"])
    assert len(mm.get.modules(tissues)) == 2


def test_normal_tissue_is_known_by_its_column_in_r(tissues):
    omic = tissues["rna"].copy()
    omic.obs["colname"] = omic.obs_names
    omic.obs_names = [f"patient {number}" for number in range(80)]
    mm.tl.monet(omic)
    assert omic.obs["monet"].iloc[60:].isna().all() and omic.obs["monet"].nunique() == 2


def test_normal_tissue_takes_part_if_chosen(tissues):
    tissues.obs["tissue"] = [name[-3:] for name in tissues.obs_names]
    mm.tl.monet(tissues, restrict_to=("tissue", ["01A", "11A"]))
    assert tissues.obs["monet"][NORMALS].notna().all() and len(mm.get.modules(tissues)) == 3


@pytest.mark.parametrize(
    ("name", "features", "is_used"),
    [
        ("HTO", ["a", "b"], False),
        ("spike-ins", ["a", "b"], False),
        ("tags", ["Hashtag_1", "CMO302"], False),
        ("other", ["ERCC-00002", "ERCC-00003"], False),
        ("repair", ["ERCC1", "ERCC2"], True),
        ("adt", ["CD4", "HTO1"], True),
        ("hashimoto", ["a", "b"], True),
    ],
)
def test_tags_and_spike_ins_are_known_by_name(name, features, is_used):
    data = assemble({"rna": planted([0, 1], ["x", "y"]), name: planted([0, 1], ["x", "y"], features)})
    assert default_omics(data, None) == (None if is_used else ["rna"])
    assert default_omics(data, [name]) == [name]


def test_hashtags_split_no_module():
    tags = planted([0] * 30 + [1] * 30, TUMOURS, GENES[:10])
    data = assemble({"rna": planted([0, 1] * 30, TUMOURS), "hto": tags})
    mm.tl.monet(data)
    assert list(data.uns["monet"]["coverage"].columns) == ["rna"] and len(mm.get.modules(data)) == 2
