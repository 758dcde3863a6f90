"""Features are matched however they are spelt, and never by a guess."""

import pandas as pd
import pytest

from monet_mudata.omics.identifiers import respelt

IDS, SYMBOLS = ["ENSG01", "ENSG02", "ENSG03"], ["TP53", "HLA-A", "MYC"]


def var(names, **columns):
    return pd.DataFrame(columns, index=names)


@pytest.mark.parametrize(
    ("own", "like"),
    [
        (var(["ENSG01.12", "ENSG02.1", "ENSG03.7"]), IDS),
        (var(IDS), ["ENSG01.12", "ENSG02.1", "ENSG03.7"]),
        (var(["Tp53", "HLA.A", "MYC"]), SYMBOLS),
        (var(["chr1:1-2", "chr1_3_4", "chrX-5-6"]), ["chr1-1-2", "chr1-3-4", "chrX:5-6"]),
        (var(IDS, kind=["gene"] * 3, n=[1, 2, 3], symbol=pd.Categorical(SYMBOLS)), SYMBOLS),
        (var(SYMBOLS), var(IDS, symbol=SYMBOLS)),
    ],
    ids=["versions", "versions there", "case and R's dots", "peaks", "own column", "their column"],
)
def test_other_spellings_are_matched_and_logged(own, like, caplog):
    expected = list(like.index if isinstance(like, pd.DataFrame) else like)
    assert list(respelt(own, like[::-1], "rna")) == expected
    assert "features were matched by" in caplog.text


def test_what_only_looks_alike_keeps_its_name(caplog):
    names = ["AL627309.1", "Abc", "ABc", "MYC", "Myc", "xy"]
    assert list(respelt(var(names), ["AL627309.2", "ABC", "MYC", "XY", "Xy"], "rna")) == names
    assert "3 features are ambiguous" in caplog.text


def test_columns_that_disagree_are_refused():
    with pytest.raises(ValueError, match=r"two ways that disagree.*'symbol'.*'nearest'"):
        respelt(var(IDS, symbol=SYMBOLS, nearest=SYMBOLS[1:] + SYMBOLS[:1]), SYMBOLS, "rna")
