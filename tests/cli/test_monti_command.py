from pathlib import Path

import pandas as pd
import pytest
from planted_genes import as_mudata, planted_frames

import monet_mudata as mm
from monet_mudata import cli

INPUTS = "rna=rna.csv mirna=mirna.tsv --obs clinical.csv --groupby subtype"


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames, truth = planted_frames()
    frames = {"rna": frames["rna"], "mirna": frames["cnv"].add_prefix("miR-")}
    targets = pd.DataFrame({"mirna": frames["mirna"].columns, "gene": frames["rna"].columns})
    frames["rna"].to_csv("rna.csv")
    frames["mirna"].T.to_csv("mirna.tsv", sep="\t")
    truth[::-1].rename("subtype").to_csv("clinical.csv")
    targets.to_csv("targets.csv", index=False)
    return as_mudata(frames, truth), targets


def command(line):
    return cli.main(line.split())


def test_files_give_the_librarys_feature_genes_and_a_reference(cohort, capsys):
    mdata, targets = cohort
    options = "--gene-maps mirna=targets.csv --rank 6 --quantile rna=no --cv 3"
    assert command(f"monti {INPUTS} {options} -o out.h5mu --table genes.csv") == 0
    mm.tl.monti(mdata, "subtype", gene_maps={"mirna": targets}, rank=6)
    expected, written = mm.get.feature_genes(mdata), pd.read_csv("genes.csv")
    assert list(written) == list(expected) and list(written["gene"]) == list(expected["gene"])
    assert f"1.00  {expected['gene'][0]}," in capsys.readouterr().out
    assert command("classify rna=rna.csv --reference out.h5mu --key monti -o new.h5mu --table calls.csv") == 0
    assert pd.read_csv("calls.csv", index_col=0)["monti"].to_dict() == mdata.obs["subtype"].to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give --gene-maps a table"),
        ("--gene-maps targets.csv", "as in mirna=targets.csv"),
        ("--gene-maps mirna=targets.csv --table targets.csv --overwrite", "is also an input"),
        ("--mods rna --top-fraction 2", "--top-fraction must be above 0"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(cohort, capsys, options, message):
    assert command(f"monti {INPUTS} {options} -o out.h5mu") == 1
    assert message in capsys.readouterr().err and not Path("out.h5mu").exists()
