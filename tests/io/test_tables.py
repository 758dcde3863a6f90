"""Tables as people save them."""

import bz2
import gzip
import re
import zipfile

import anndata as ad
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import monet_mudata as mm

CLEAN = "gene,007,P-2,Zoë\nTP53,1.5,-2,1234.5\nNA,0.25,,3\nMYC,7,8,9\n"
EXPECTED = pd.DataFrame(
    [[1.5, 0.25, 7], [-2, np.nan, 8], [1234.5, 3, 9]],
    ["007", "P-2", "Zoë"],
    ["TP53", "NA", "MYC"],
    np.float32,
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.partition("\n")[2]

FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "Windows line ends and byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons and decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234,5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "empty corner": CLEAN.removeprefix("gene"),
    "header one cell short": CLEAN.removeprefix("gene,"),
    "write.table": '"007" "P-2" "Zoë"\n"TP53" 1.5 -2 1234.5\n"NA" 0.25 NA 3\n"MYC" 7 8 9\n',
    "write.csv2 with a short header": SEMICOLONS.removeprefix("gene;"),
    "row numbers": '"",gene,007,P-2,Zoë\n1,TP53,1.5,-2,1234.5\n2,NA,0.25,,3\n3,MYC,7,8,9\n',
    "row numbers and a repeated header": ",gene,007,P-2,Zoë\n1,TP53,1.5,-2,1234.5\n"
    ",gene,007,P-2,Zoë\n1,NA,0.25,,3\n2,MYC,7,8,9\n",
    "title and empty rows": "Expression, batch 1\n\n,,,\n" + CLEAN.replace("\nMYC", "\n\n,,,\nMYC"),
    "titles with commas above semicolons": "Study, part 1\nOslo, 2024\n" + SEMICOLONS,
    "padded title": "Expression,,,\n" + CLEAN,
    "comments": "# made by featureCounts\n#a,b,c,d\n" + CLEAN,
    "header as a comment": "#" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "footnote and total": CLEAN + "Total,8.75,6,1246.5\n\nSource: our lab\n",
    "units row": CLEAN.replace(BODY, ",TPM,TPM,TPM\n" + BODY),
    "repeated header": CLEAN.replace("MYC", "gene,007,P-2,Zoë\nMYC"),
    "empty margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "stray spaces": CLEAN.replace(",", " , ").replace("TP53", ' "TP53"').replace("MYC", "MYC\u00a0"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "minus sign and exponent": CLEAN.replace(",-2", ",\u22122").replace("0.25", "2.5E-01"),
    "annotation columns": "Hugo_Symbol,Entrez_Gene_Id,band,007,P-2,Zoë\n"
    "TP53,7157,17p13.1,1.5,-2,1234.5\nNA,,,0.25,,3\nMYC,4609,8q24,7,8,9\n",
    "positions": "gene,chr,start,end,007,P-2,Zoë\n"
    "TP53,17,7668402,7687550,1.5,-2,1234.5\nNA,X,5,90,0.25,,3\nMYC,8,127735434,127742951,7,8,9\n",
    "an empty annotation": "gene,note,007,P-2,Zoë\nTP53,NA,1.5,-2,1234.5\nNA,,0.25,,3\nMYC,,7,8,9\n",
    "a note over two lines": "gene,note,007,P-2,Zoë\n"
    'TP53,"a,\n""b""",1.5,-2,1234.5\nNA,5" tube a,0.25,,3\nMYC,,7,8,9\n',
    "aligned by spaces": "gene  007  P-2    Zoë\nTP53  1.5   -2 1234.5\n  NA 0.25   NA      3\nMYC 7 8 9 \n",
    "STAR's summary": CLEAN.replace(
        BODY, "N_unmapped,9,9,9\nN_multimapping,9,9,9\nN_noFeature,9,9,9\n" + BODY
    ),
    "htseq-count's summary": CLEAN + "__no_feature,9,9,9\n__ambiguous,9,9,9\n__alignment_not_unique,0,0,0\n",
    "a column of sums": "gene,007,P-2,Zoë,Total\nTP53,1.5,-2,1234.5,1234\nNA,0.25,,3,3.25\nMYC,7,8,9,24\n",
    "names last": "007,P-2,Zoë,gene\n1.5,-2,1234.5,TP53\n0.25,,3,NA\n7,8,9,MYC\n",
    **{
        f"missing as {gap}": CLEAN.replace(",,", f",{gap},")
        for gap in ["NA", "NaN", "n/a", "#N/A", "NULL", ".", "-", "?", "None"]
    },
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="rna.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def read(path, **options):
    return mm.io.read_omics({"rna": path}, **{"samples_in": "columns", **options})["rna"].to_df()


def assert_same(found, expected=EXPECTED):
    pd.testing.assert_frame_equal(found, expected, check_index_type=False, check_column_type=False)


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_equal_the_clean_file(save, form):
    assert_same(read(save(FORMS[form])))


@pytest.mark.parametrize("form", ["thousands points", "a note over two lines", "positions", "missing as -"])
def test_blocks_are_joined(save, monkeypatch, form):
    monkeypatch.setattr("monet_mudata.io._table.BLOCK_CELLS", 1)
    monkeypatch.setattr("monet_mudata.io._table.FEWEST_ROWS", 1)
    assert_same(read(save(FORMS[form])))


@pytest.mark.parametrize(("mark", "last"), [(".", "-"), (",", "1.000,5")])
def test_a_long_column_that_ends_in_an_unusual_cell(save, mark, last):
    rows = [f"g{row};0{mark}5;2" for row in range(300_000)]
    values = read(save("\n".join(["gene;a;b", *rows, f"end;{last};2"]))).loc["a"]
    np.testing.assert_array_equal(values, [0.5] * 300_000 + [np.nan if last == "-" else 1000.5])


def test_large_identifiers_keep_their_digits(save):
    content = "gene,EntrezID,Length,a,b\nDDX11L1,100287102,1652,1,2\nTP53,7157,2512,3,4\n"
    omic = mm.io.read_omics({"rna": save(content)}, samples_in="columns")["rna"]
    assert omic.var.to_dict("list") == {"EntrezID": [100287102, 7157], "Length": [1652, 2512]}


@pytest.mark.parametrize("name", ["SUM", "POS", "END", "Mean"])
def test_a_sample_is_never_dropped_for_its_name(save, name):
    table = pd.DataFrame([[5, 9, 2], [7, 3, 8], [6, 4, 9]], ["a", "b", name], ["G1", "G2", "G3"], np.float32)
    assert_same(read(save(table.to_csv()), samples_in="rows"), table)
    sheet = save(f"id,age\na,1\n{name},2\n", "clinical.csv")
    assert_same(read(save(table.T.to_csv()), obs=sheet), table)
    if name != "SUM":
        with pytest.raises(ValueError, match=f"'{name}' may describe.*`obs`"):
            read(save(table.T.to_csv()))


def test_a_sample_named_sum_among_z_scores(save):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 5))).add_prefix("G")
    table = (table - table[:-1].mean()).add_prefix("s", axis=0).rename(index={"s1999": "SUM"})
    assert_same(read(save(table.to_csv()), samples_in="rows"), table.astype(np.float32))


def test_contrasts_may_be_the_samples(save):
    assert list(read(save("gene,logFC_a,logFC_b\nTP53,1.5,2\n")).index) == ["logFC_a", "logFC_b"]


def test_a_column_named_like_a_sample_does_not_name_the_rows(save):
    omic = read(save("sample_A,sample_B,gene\n5,7,TP53\n6,9,MYC\n"))
    assert omic.to_dict("list") == {"TP53": [5, 7], "MYC": [6, 9]}


def test_a_feature_may_be_named_total(save):
    omic = read(save("id,CD4,CD8,total\na,1,2,10\nb,3,4,20\n"), samples_in="rows")
    assert list(omic["total"]) == [10, 20]


def test_fractions_beside_counts_are_refused_whatever_their_name(save):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.poisson(50, (30, 3)), columns=["a", "b", "c"]).add_prefix("G", axis=0)
    with pytest.raises(ValueError, match="'treated_vs_control' may describe"):
        read(save(table.assign(treated_vs_control=rng.normal(size=30)).to_csv()))
    assert len(read(save(table.assign(estimated=table["a"] * 1.37).to_csv()))) == 4


@pytest.mark.parametrize(("stored", "value"), [("<v/>", None), ("<v>0</v>", None), ("<v>6</v>", 6)])
def test_formulas_need_their_stored_results(tmp_path, stored, value):
    book = openpyxl.Workbook()
    for row in [["gene", "a", "b"], ["TP53", 3, "=B2*2"], ["MYC", 1, 2]]:
        book.active.append(row)
    book.save(tmp_path / "draft.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "draft.xlsx") as draft,
        zipfile.ZipFile(tmp_path / "rna.xlsx", "w") as saved,
    ):
        for part in draft.namelist():
            saved.writestr(part, re.sub("</f><v ?(/>|></v>)", f"</f>{stored}", draft.read(part).decode()))
    if value:
        assert read(tmp_path / "rna.xlsx").at["b", "TP53"] == value
    else:
        with pytest.raises(ValueError, match="cell C2: this formula has no stored result"):
            read(tmp_path / "rna.xlsx")


def test_compressed_files_and_stated_encodings(save):
    assert_same(read(save(gzip.compress(CLEAN.encode()), "rna.csv.gz")))
    assert_same(read(save(bz2.compress(CLEAN.encode()), "rna.csv.bz2")))
    for encoding in ("cp1252", "utf-16"):
        assert_same(read(save(CLEAN.encode(encoding)), encoding=encoding))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("gene,a,b\n", "no rows under the header"),
        ("gene\nTP53\nMYC\n", "only one column"),
        (CLEAN.replace("8", "low"), r"line 4: 'low' \(row 'MYC', column 'P-2'\) is not a number"),
        (CLEAN.replace("8", "1_0"), "line 4: '1_0'"),
        (CLEAN.replace("8", "-Inf"), "line 4: '-Inf'.* infinite"),
        (CLEAN.replace("8", "1e300"), "line 4: .* too large"),
        (CLEAN[:-3], "line 4: the row has 3 of .* cut short"),
        (CLEAN.replace("0.25", "0,25"), "line 3: '3' stands in column 5"),
        (CLEAN.replace("NA", '"NA'), "line 3: a quotation mark"),
        ("007,P-2,Zoë,\n" + BODY, "line 2: .* header may be shifted"),
        (BODY, "line 1: the first row holds numbers"),
        ("sample1,5,12\nsample2,3,4\n", "line 1: the first row holds numbers"),
        ("MYC,5.5,12\nKIT,3,4\n", "line 1: the first row holds numbers"),
        ("a,b\n1.5,2\n2.5,3\n", "holds numbers where the rows' names belong"),
        (SEMICOLONS.replace("8", "8.5"), "line 4: '8.5'.* decimal mark ','"),
        ("gene\ta\tb\nTP53\t1,234\t5\n", "line 2: '1,234' may have .* `decimal`"),
        ("gene\ta\tb\nTP53\t1.724\t5\nMYC\t1.917\t20\n", "line 2: '1.724' may have"),
        ("gene;a;b\nTP53;1.234;5\n", "line 2: '1.234' may have"),
        ("gene,a,b\nTP53,AA,AB\nMYC,BB,AB\n", "line 2: 'AA'"),
        ("gene,a,a\nTP53,1,2\n", "more than one measurement of 'a'"),
        ("gene,a,b\nTP53,1,(0.5)\nMYC,2,>8\n", r"line 2: '\(0.5\)'.* is not a number"),
        (CLEAN + "Total,100,100,5000\n", "'Total' is not the sum"),
        (CLEAN.replace("Zoë", "A_vs_B.logFC"), "'A_vs_B.logFC' may describe the features"),
        (CLEAN.replace("Zoë", "padj"), "'padj' may describe the features"),
        (CLEAN.replace("MYC,7,8,9", '"MYC,7",8,9'), "line 4: the row has 3 of"),
        ("N_unmapped,5,12\nKIT,3,4\n", "line 1: the first row holds numbers"),
        (CLEAN.encode("cp1252"), "not utf-8 text.*cp1252"),
        (CLEAN.encode("utf-16"), "utf-16"),
    ],
)
def test_errors_name_the_file_place_and_cause(save, content, message):
    with pytest.raises(ValueError, match=rf"rna\.csv.*{message}"):
        read(save(content))


@pytest.mark.parametrize(("decimal", "value"), [(".", 1234), (",", 1.234)])
def test_decimal_settles_an_ambiguous_file(save, decimal, value):
    assert read(save("gene\ta\tb\nTP53\t1,234\t5\n"), decimal=decimal).iat[0, 0] == np.float32(value)


def test_an_exponent_shows_the_decimal_mark(save):
    assert read(save("gene\ta\tb\nTP53\t1.724E+03\t5\n")).iat[0, 0] == 1724


def test_three_decimals_throughout_are_decimals(save):
    assert read(save("gene\ta\tb\nTP53\t7.123\t11.000\n")).iat[0, 0] == np.float32(7.123)


def test_decimal_does_not_overrule_a_file_that_shows_its_own(save):
    assert_same(read(save(CLEAN.replace(",", "\t")), decimal=","))
    assert read(save("gene,1,2\nTP53,1.234,5\n"), decimal=",").at["1", "TP53"] == np.float32(1.234)


@pytest.mark.parametrize("name", ["rna.csv.gz", "rna.xlsx", "rna.h5ad"])
def test_truncated_files_are_refused(save, name):
    with pytest.raises(ValueError, match=f"{name}.*cut short"):
        read(save(gzip.compress(CLEAN.encode())[:-12], name))


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "notes"
    book.active.append(["Read me"])
    sheet = book.create_sheet("rna")
    for row in [
        ["Title"],
        [],
        ["gene", 7, "P-2", "Zoë"],
        ["TP53", 1.5, -2, "1234.5"],
        ["NA", 0.25, "#N/A", 3],
    ]:
        sheet.append([None, *row])
    sheet.append([None, "MYC", 7, 8, 9])
    sheet["C3"].number_format = "000"
    book.save(tmp_path / "book.xlsx")
    assert_same(read(tmp_path / "book.xlsx"))

    book.copy_worksheet(sheet)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match=r"Name one, as .*book\.xlsx#rna"):
        read(tmp_path / "book.xlsx")
    assert_same(read(f"{tmp_path}/book.xlsx#rna"))


MIRNA = "id,mir1,mir2\nZoë,1,2\n007,3,4\nP-9,5,6\n"


def test_shared_names_decide_where_the_samples_are(save):
    mdata = mm.io.read_omics({"rna": save(CLEAN), "mirna": save(MIRNA, "mirna.csv")})
    assert_same(mdata["rna"].to_df())
    assert sorted(mdata.obs_names) == ["007", "P-2", "P-9", "Zoë"]
    assert mdata["mirna"].to_df().at["007", "mir2"] == 4


@pytest.mark.parametrize("omics", [["rna"], ["rna", "cnv"]])
def test_without_deciding_names_the_option_is_named(save, omics):
    files = {omic: save(CLEAN, f"{omic}.csv") for omic in omics}
    with pytest.raises(ValueError, match="`samples_in`"):
        mm.io.read_omics(files)
    sheet = save("id,age\n007,50\nZoë,60\n", "clinical.csv")
    reference = mm.io.read_omics(files, samples_in={"rna": "columns"})
    for mdata in (
        reference,
        mm.io.read_omics(files, obs=sheet),
        mm.io.read_omics(files, reference=reference),
    ):
        assert_same(mdata[omics[-1]].to_df())


def test_a_third_omic_decides_for_two_that_share_genes(save):
    files = {"rna": save(CLEAN), "cnv": save(CLEAN, "cnv.csv"), "mirna": save(MIRNA, "mirna.csv")}
    assert_same(mm.io.read_omics(files)["cnv"].to_df())


def test_h5ad_beside_a_table(save, tmp_path):
    ad.AnnData(sp.csr_matrix(np.eye(2)), pd.DataFrame(index=["Zoë", "007"])).write(tmp_path / "atac.h5ad")
    mdata = mm.io.read_omics({"rna": save(CLEAN), "atac": tmp_path / "atac.h5ad"})
    assert list(mdata.mod) == ["rna", "atac"]
    assert_same(mdata["rna"].to_df())
    assert sp.issparse(mdata["atac"].X)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("id,m\nA,1\nB,2\n", "no sample name is in the other files.*'A'.*'007'"),
        ("id,m\n7,1\nZoë,2\n", "'007', but .* has '7'.*leading zeros"),
        ("id,m\nP.2,1\nX007,2\n", "R turns"),
    ],
)
def test_names_that_do_not_match_are_shown(save, other, message):
    with pytest.raises(ValueError, match=message):
        mm.io.read_omics({"rna": save(CLEAN), "mirna": save(other, "mirna.csv")})


def test_misspelt_omic_lists_the_omics(save):
    with pytest.raises(ValueError, match="'rma', but the omics are 'rna'"):
        read(save(CLEAN), samples_in={"rma": "rows"})


@pytest.fixture
def tcga(save):
    rna = (
        "g,TCGA-A1-0001-06A-11R,TCGA-A1-0001-01A-11R,TCGA-A1-0001-11A-11R,TCGA-A1-0002-01A\nTP53,1,3,100,NA\n"
    )
    mirna = "g,TCGA.A1.0001.01A.13R,TCGA.A1.0002.01A\nmir1,5,6\n"
    return {"rna": save(rna), "mirna": save(mirna, "mirna.csv")}


def test_barcodes_are_reduced_only_on_request(tcga):
    with pytest.raises(ValueError, match="`tcga_patients`"):
        mm.io.read_omics(tcga)
    with pytest.raises(ValueError, match=r"'TCGA-A1-0001' \('TCGA-A1-0001-06A-11R', .*`replicates`"):
        mm.io.read_omics(tcga, tcga_patients=True)


@pytest.mark.parametrize(("replicates", "value"), [("first", 3), ("mean", 2)])
def test_normal_tissue_and_replicates_are_dealt_with_openly(tcga, save, capsys, replicates, value):
    sheet = save("patient,age\ntcga-a1-0002,60\ntcga-a1-0001,50\n", "clinical.csv")
    mdata = mm.io.read_omics(tcga, obs=sheet, tcga_patients=True, replicates=replicates)
    assert mdata.obs["age"].to_dict() == {"TCGA-A1-0001": 50, "TCGA-A1-0002": 60}
    np.testing.assert_array_equal(mdata["rna"].X, [[value], [np.nan]])
    log = capsys.readouterr().err
    assert "normal tissue and controls: 'TCGA-A1-0001-11A-11R'" in log
    assert f"{replicates} of the replicates of 'TCGA-A1-0001'" in log


def test_relapses_cell_lines_and_xenografts_are_no_normal_tissue(save):
    names = [f"TCGA-AB-00{kind}-{kind}A" for kind in (10, 14, 20, 40, 50, 60, 61)]
    omic = read(save(f"gene,{','.join(names)}\nTP53,10,14,20,40,50,60,61\n"), tcga_patients=True)
    assert list(omic["TP53"]) == [40, 50, 60, 61]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    shape=st.tuples(st.integers(1, 8), st.integers(2, 8)),
    gaps=st.sampled_from([0, 0.3, 0.7]),
    style=st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ",")]),
    gap=st.sampled_from(["", "NA"]),
    corner=st.sampled_from(["", "id", False]),
    seed=st.integers(0, 1000),
)
def test_what_pandas_writes_is_read_back(tmp_path_factory, shape, gaps, style, gap, corner, seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(shape) < gaps, np.nan, rng.normal(size=shape))
    values[rng.integers(shape[0]), -1] = 0.5
    table = pd.DataFrame(values, [f"{row:03}" for row in range(shape[0])]).add_prefix("g")
    path = tmp_path_factory.mktemp("table") / "rna.txt"
    table.to_csv(path, sep=style[0], decimal=style[1], na_rep=gap, index_label=corner)
    assert_same(read(path, samples_in="rows"), table.astype(np.float32))
