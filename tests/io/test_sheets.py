"""Clinical sheets, gene maps and gene sets."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest

import monet_mudata as mm

SHEET = "patient,age,time,er,site\nP-3,44,,+,01\n007,50,1.5,-,02\nP-2,NA,30.25,NA,02\nP-8,70,1,+,01\n"


@pytest.fixture
def mdata():
    return md.MuData({"rna": ad.AnnData(np.ones((4, 2)), pd.DataFrame(index=["007", "P-2", "P-3", "P-4"]))})


@pytest.fixture
def save(tmp_path):
    def write(content, name="sheet.csv"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


def rearranged(change):
    return "".join(",".join(cells) + "\n" for cells in change([row.split(",") for row in SHEET.split()]))


@pytest.mark.parametrize(
    "content",
    [
        SHEET,
        SHEET.replace(",", ";").replace(".", ","),
        SHEET.replace("NA", "[Not Available]"),
        SHEET.replace("P-2,NA", "P-2,unknown"),
        SHEET.removeprefix("patient,"),
        "#Patient,Age,Time,ER,Site\n#STRING,NUMBER,NUMBER,STRING,STRING\n#1,1,1,1,1\n" + SHEET,
        "Exported,2024-01-02\n\n" + SHEET,
        SHEET + "007,50,1.5,-,02\n",
        rearranged(lambda rows: [row[::-1] for row in rows]),
        rearranged(lambda rows: zip(*rows, strict=True)),
    ],
)
def test_sheets_are_matched_by_name_and_typed(mdata, save, content):
    mm.io.add_obs(mdata, save(content))
    assert sorted(mdata.obs) == ["age", "er", "site", "time"]
    np.testing.assert_array_equal(
        mdata.obs[["age", "time"]].T, [[50, np.nan, 44, np.nan], [1.5, 30.25, np.nan, np.nan]]
    )
    assert mdata.obs["er"].dropna().to_dict() == {"007": "-", "P-3": "+"}
    assert mdata.obs["site"].dropna().to_dict() == {"007": "02", "P-2": "02", "P-3": "01"}


def test_an_excel_sheet_can_be_stored(mdata, tmp_path):
    columns = {"id": ["007", "P-2"], "ER/PR": [True, False], "seen": pd.to_datetime(["2020-01-02", None])}
    pd.DataFrame(columns).to_excel(tmp_path / "sheet.xlsx")
    mm.io.add_obs(mdata, tmp_path / "sheet.xlsx")
    mm.io.write_h5mu(mdata, tmp_path / "out.h5mu")
    assert md.read_h5mu(tmp_path / "out.h5mu").obs.loc["007"].to_dict() == {
        "ER_PR": True,
        "seen": "2020-01-02",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHEET + "007,51,1.5,-,02\n", "different rows for '007'"),
        (SHEET.replace("007", "7"), "'007', but .* has '7'"),
        (SHEET.replace("site", "age"), "more than one column is named 'age'"),
        ("patient,age\nA,1\nB,2\n", "it has 'A', 'B', while the data have '007'"),
        ('patient,time\n007,"1,234"\nP-2,5\n', "line 2: '1,234' may have"),
    ],
)
def test_ambiguous_sheets_are_refused(mdata, save, content, message):
    with pytest.raises(ValueError, match=message):
        mm.io.add_obs(mdata, save(content))
    assert mdata.obs.columns.empty


def test_existing_columns_are_never_replaced(mdata, save):
    for _ in range(2):
        mm.io.add_obs(mdata, save(SHEET))
    with pytest.raises(ValueError, match="already have a column 'age'"):
        mm.io.add_obs(mdata, save(SHEET.replace("50", "51")))
    assert mdata.obs.at["007", "age"] == 50


def test_numbered_samples_are_not_matched_to_a_running_number(save):
    mdata = md.MuData({"rna": ad.AnnData(np.ones((3, 2)), pd.DataFrame(index=["1", "2", "3"]))})
    mm.io.add_obs(mdata, save("no,patient,age\n1,3,30\n2,1,10\n3,2,20\n"))
    assert list(mdata.obs["age"]) == [10, 20, 30]


SAMPLES = '#Patient\tSample\t"Main" site\n#STRING\tSTRING\tSTRING\n#1\t1\t1\nPATIENT_ID\tSAMPLE_ID\tSITE\n'
PATIENTS = "#Patient\tMonths\n#STRING\tNUMBER\n#1\t1\nPATIENT_ID\tOS_MONTHS\n"


@pytest.mark.parametrize(
    ("samples", "patients"),
    [
        (["T1", "T2", "T3"], ["P-7", "P-4", "P-7"]),
        (["1", "2", "3"], ["2", "1", "2"]),
        (
            ["TCGA-A1-0001-01", "TCGA-A1-0002-01", "TCGA-A1-0001-06"],
            ["TCGA-A1-0001", "TCGA-A1-0002", "TCGA-A1-0001"],
        ),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_patients_are_linked_through_the_sheet_of_samples(save, samples, patients, order):
    rows = "".join(f"{patient}\t{sample}\tLung\n" for patient, sample in zip(patients, samples, strict=True))
    sheets = [
        save(SAMPLES + rows, "sample.txt"),
        save(f"{PATIENTS}{patients[1]}\t5.5\nother\t1\n{patients[0]}\t20\n", "patient.txt"),
    ]
    omic = save("Hugo_Symbol\t" + "\t".join(samples) + "\nTP53\t1\t2\t3\n", "mrna.txt")
    obs = mm.io.read_omics({"rna": omic}, obs=sheets[::order]).obs.loc[samples]
    assert list(obs["OS_MONTHS"]) == [20, 5.5, 20]
    assert list(obs["SITE"]) == ["Lung"] * 3

    later = mm.io.read_omics({"rna": omic}, obs=sheets[0])
    mm.io.add_obs(later, sheets[1])
    assert list(later.obs.loc[samples, "OS_MONTHS"]) == [20, 5.5, 20]


def test_a_patient_gets_the_row_of_the_tumour_that_was_measured(save):
    omic = save("Hugo_Symbol\tTCGA-A1-0001-06\tTCGA-A1-0002-01\nTP53\t1\t2\n", "mrna.txt")
    rows = [("0001", "01", "Skin"), ("0001", "06", "Node"), ("0002", "01", "Skin"), ("0002", "11", "Blood")]
    sheet = SAMPLES + "".join(f"TCGA-A1-{p}\tTCGA-A1-{p}-{kind}\t{site}\n" for p, kind, site in rows)
    patients = save(PATIENTS + "TCGA-A1-0002\t2\nTCGA-A1-0001\t1\n", "patient.txt")
    obs = mm.io.read_omics({"rna": omic}, obs=[patients, save(sheet)], tcga_patients=True).obs
    assert obs[["SITE", "OS_MONTHS"]].to_numpy().tolist() == [["Node", 1], ["Skin", 2]]


@pytest.mark.parametrize(
    "header",
    [
        "project_id case_id case_submitter_id vital_status days_to_death days_to_last_follow_up stage "
        "diagnosis_is_primary_disease treatment_type cog_stage",
        "project.project_id cases.case_id cases.submitter_id demographic.vital_status "
        "demographic.days_to_death diagnoses.days_to_last_follow_up stage "
        "diagnoses.diagnosis_is_primary_disease treatments.treatment_type cog_stage",
    ],
)
def test_gdc_gives_one_row_a_case(save, header):
    rows = [
        "COAD u1 TCGA-A1-0001 Dead 300 '-- I false '-- '--",
        "COAD u1 TCGA-A1-0001 Dead 300 250.0 III true Drug '--",
        "COAD u1 TCGA-A1-0001 Dead 300 250.0 III true Radiation '--",
        "COAD u2 TCGA-A1-0002 Alive '-- 900.0 I '-- Drug '--",
        "COAD u2 TCGA-A1-0002 Alive '-- 900.0 II '-- Drug '--",
    ]
    sheet = save("\n".join([header, *rows]).replace(" ", "\t"), "clinical.tsv")
    omic = save("gene,TCGA-A1-0002-01A,TCGA-A1-0001-01A\nTP53,1,2\n")
    obs = mm.io.read_omics({"rna": omic}, obs=sheet).obs
    assert obs["os_days"].to_dict() == {"TCGA-A1-0001-01A": 300, "TCGA-A1-0002-01A": 900}
    assert obs["stage"].dropna().to_dict() == {"TCGA-A1-0001-01A": "III"}
    assert obs.filter(regex="treatment|cog").columns.empty


def test_a_column_of_only_negative_tests_is_kept(mdata, save):
    mm.io.add_obs(mdata, save(SHEET.replace("+", "-")))
    assert mdata.obs["er"].dropna().to_dict() == {"007": "-", "P-3": "-"}


def test_genes_that_are_spelt_like_missing_values(save):
    assert mm.io.read_gmt(save("fly\tx\tna\tnan\tNA\n", "sets.gmt")) == {"fly": ["na", "nan"]}
    assert list(mm.io.read_gene_map(save("probe,gene\np1,na\np2,nan\np3,NA\n"))["gene"]) == ["na", "nan"]


def test_a_stray_word_in_numbers_is_reported(mdata, save, capsys):
    mdata = md.MuData({"rna": ad.AnnData(np.ones((6, 2)), pd.DataFrame(index=list("abcdef")))})
    mm.io.add_obs(mdata, save("id,age\na,1\nb,2\nc,3\nd,4\ne,5\nf,>89\n"))
    assert "'age' is text, because of '>89'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "content",
    [
        "mirna\tgene\nmir-1\tTP53\nmir-1\tMYC\n007\tSEPT2\n",
        "mir-1\tTP53\nmir-1\tMYC\n007\tSEPT2\n",
        "\ufeffTargets\r\n\r\nGene Symbol;miRNA\r\n TP53 ;mir-1\r\nMYC;mir-1\r\nSEPT2;007\r\n",
        '"","mirna","gene"\n"1","mir-1","TP53"\n"2","mir-1","MYC"\n"3","007","SEPT2"\n"4","mir-2",NA\n',
        "IlmnID,chr,UCSC_RefGene_Name\nmir-1,1,TP53;TP53;MYC\n007,2,SEPT2\ncg9,3,\n",
        "probe\tgene\nmir-1\tTP53 /// MYC\n007\tSEPT2\nmir-2\n",
    ],
)
def test_gene_maps(save, content):
    pairs = mm.io.read_gene_map(save(content))
    assert pairs.to_dict("list") == {"feature": ["mir-1", "mir-1", "007"], "gene": ["TP53", "MYC", "SEPT2"]}


def test_a_gene_map_with_two_gene_columns_needs_them_named(save):
    path = save("miRNA,Target Gene,Target Gene (Entrez ID)\nmir-1,TP53,7157\n")
    with pytest.raises(ValueError, match="`columns`"):
        mm.io.read_gene_map(path)
    assert mm.io.read_gene_map(path, columns=["miRNA", "Target Gene"]).to_numpy().tolist() == [
        ["mir-1", "TP53"]
    ]


GMT = "G2, M\thttp://x\tTP53\tMYC\tCDK1\nWNT, all\t\tAPC\n"


@pytest.mark.parametrize(
    "content",
    [
        GMT,
        "\ufeff" + GMT.replace("\n", "\t\t\r\n\r\n"),
        "# version 2\n" + GMT.replace("MYC", " MYC \tMYC\tNA") + "EMPTY\tna\n",
        GMT.replace("APC", "APC,1.0"),
        '"G2, M",x,TP53,MYC,CDK1\n"WNT, all",,APC,,\n',
    ],
)
def test_gene_sets(save, content):
    assert mm.io.read_gmt(save(content, "sets.gmt")) == {
        "G2, M": ["TP53", "MYC", "CDK1"],
        "WNT, all": ["APC"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no gene set"),
        ("WNT path x APC\n", "between tabs"),
        (GMT + "G2, M\tx\tBAX\n", "line 3: a different"),
    ],
)
def test_bad_gene_sets(save, content, message):
    with pytest.raises(ValueError, match=message):
        mm.io.read_gmt(save(content, "sets.gmt"))
