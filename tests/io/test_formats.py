"""Files as portals and upstream programs write them."""

import gzip
import io

import anndata as ad
import h5py
import mudata as md
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import monet_mudata as mm

EXPECTED = pd.DataFrame([[1, 4, 7], [2, 5, 80]], ["s1", "s2"], ["TP53", "KIT", "MYC"], np.float32)
ROWS = "TP53|{}1|2\nKIT|{}4|5\nMYC|{}7|80\n"


def body(between=""):
    return ROWS.format(*[between] * 3)


@pytest.fixture
def save(tmp_path):
    """A bar stands for a tab."""

    def write(content, name="omic.txt"):
        data = content.replace("|", "\t").encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write


def read(path, **options):
    return mm.io.read_omics({"omic": path}, **options)["omic"]


def assert_same(omic, expected=EXPECTED):
    pd.testing.assert_frame_equal(omic.to_df(), expected, check_index_type=False, check_column_type=False)


GCT_2 = "#1.2\n3|2\nName|Description|s1|s2\n" + body("na|")
GCT_3 = "#1.3\n3|2|2|2\nid|symbol|spectra|s1|s2\nage|na|na|61|-666\ner|na|na|+|-\n" + body("x|12|")
GEO = (
    '!Series_title|"A "small" study"\n\n!Sample_title|"first"|"second"\n!Sample_geo_accession|"s1"|"s2"\n'
    '!Sample_characteristics_ch1|"age: 61"|"er: -"\n!Sample_characteristics_ch1|"er: +"|""\n'
    '!series_matrix_table_begin\n"ID_REF"|"s1"|"s2"\n{}!series_matrix_table_end\n'
)
FEATURE_COUNTS = (
    '# Program:featureCounts v2; Command:"featureCounts" "-a"\nGeneid|Chr|Start|End|Strand|Length|{}|{}\n'
)
EXONS = "TP53|1|5|9|+|5|1|2\nKIT|X;X|5;20|9;30|-;-|16|4|5\nMYC|1|5|9|-|5|7|80\n"
FORMS = {
    "GCT 1.2": GCT_2,
    "GCT 1.2 from a spreadsheet": GCT_2.replace("#1.2\n3|2", "#1.2|||\n3|2||").replace("\n", "\r\n"),
    "GCT 1.3": GCT_3,
    "GCT 1.3 without annotations": "#1.3\n3|2|0|0\nid|s1|s2\n" + body(),
    "GTEx": "#1.3\n3|2|2|0\nid|Name|Description|s1|s2\n0|TP53|a|1|2\n1|KIT|b|4|5\n2|MYC|c|7|80\n",
    "GEO": GEO.format(body()),
    "featureCounts": FEATURE_COUNTS.format("s1", "s2") + EXONS,
    "featureCounts on files": FEATURE_COUNTS.format("/bam/s1.bam", "/bam/s2.sorted.bam") + EXONS,
    "featureCounts after STAR": FEATURE_COUNTS.format(*(f"o/s{n}/Aligned.out.bam" for n in "12")) + EXONS,
    "DIA-NN": "Protein.Group|Protein.Names|Genes|N.Sequences|D:\\runs\\s1.raw|/runs/s2.d\n" + body("a|7|3|"),
    "cBioPortal": "Hugo_Symbol|Entrez_Gene_Id|Cytoband|s1|s2\n" + body("7157|17p|"),
    "cBioPortal's antibodies": "Composite.Element.REF|s1|s2\n" + body(),
    "cBioPortal's generic assay": "ENTITY_STABLE_ID|NAME|TRANSCRIPT_ID|other|s1|s2\n" + body("1|NA|NA|"),
    "an assay with limits": "ENTITY_STABLE_ID|NAME|s1|s2\nTP53|a|<1|2\nKIT|b|4|5\nMYC|c|>7|>=80\n",
    "FragPipe": "Protein|Protein ID|Entry Name|Protein Length|s1 Intensity|s1 MaxLFQ Unique Intensity|"
    "s1 MaxLFQ Intensity|s2 MaxLFQ Intensity\ncontam_sp|ALB|a|9|9|9|9|9\n"
    "sp|TP53|a|9|9|9|1|2\nsp|KIT|a|9|9|9|4|5\nsp|MYC|a|9|9|9|7|80\n",
    "cBioPortal's Download tab": "STUDY_ID|SAMPLE_ID|TP53|KIT|MYC\nacc|s1|1|4|7\nacc|s2|2|5|80\n",
}


@pytest.mark.parametrize("name", ["omic.txt", "omic.txt.gz"])
@pytest.mark.parametrize("form", FORMS)
def test_a_format_needs_no_option_and_can_be_stored(save, tmp_path, form, name):
    mm.io.write_h5mu(mm.io.read_omics({"omic": save(FORMS[form], name)}), tmp_path / "out.h5mu")
    assert_same(md.read_h5mu(tmp_path / "out.h5mu")["omic"])


@pytest.mark.parametrize("form", ["GCT 1.3", "GEO"])
def test_the_samples_annotations_are_kept(save, form):
    obs = read(save(FORMS[form])).obs
    assert obs["age"].dropna().to_dict() == {"s1": 61}
    assert list(obs["er"]) == ["+", "-"]


def test_a_series_matrix_is_a_sheet_for_supplementary_counts(save):
    counts = save("gene|second|first\n" + body(), "counts.txt")
    obs = mm.io.read_omics({"rna": counts}, obs=save(GEO.format(""))).obs
    assert obs["er"].to_dict() == {"first": "+", "second": "-"}


def test_alignment_files_keep_the_names_that_a_sheet_uses(save):
    sheet = save("file,age\n/bam/s1.bam,1\n/bam/s2.sorted.bam,2\n", "sheet.csv")
    assert list(mm.io.read_omics({"rna": save(FORMS["featureCounts on files"])}, obs=sheet).obs["age"]) == [
        1,
        2,
    ]


def test_genes_without_a_symbol_are_named_by_their_entrez_id(save):
    omic = read(save("Hugo_Symbol|Entrez_Gene_Id|s1|s2\n|100130426|1|2\nTP53|7157|3|NA\n"))
    assert list(omic.var_names) == ["100130426", "TP53"]


@pytest.mark.parametrize(
    ("titles", "samples"),
    [
        ("Intensity|Intensity a|Intensity b|LFQ intensity a|LFQ intensity b", ["a", "b"]),
        ("Intensity|LFQ.x|LFQ.y|Intensity.a|Intensity.b", ["a", "b"]),
        (
            "Intensity A|Reporter intensity corrected 10|Reporter intensity 1 A|"
            "Reporter intensity corrected 1 A|Reporter intensity corrected 10 A",
            ["1 A", "10 A"],
        ),
        (
            "Intensity L|Ratio H/L a|Ratio H/L normalized|Ratio H/L normalized a|Ratio H/L normalized b",
            ["a", "b"],
        ),
    ],
)
def test_protein_groups_give_one_quantity_of_true_proteins(save, titles, samples):
    content = (
        f"Protein IDs|Gene names|Peptides|{titles}|Only identified by site|Reverse|Potential contaminant|id\n"
        "P1;P2|TP53|3|9|9|9|1.2E+10|0||||0\nREV__P3||1|9|9|9|9|9||+||1\nP4;CON__P4|ALB|1|9|9|9|9|9|||+|2\n"
        "P5|KIT|1|9|9|9|9|9|+|||3\nP6|MYC|2|9|9|9|5|6||||4\n"
    )
    omic = read(save(content))
    assert_same(omic, pd.DataFrame([[1.2e10, 5], [np.nan, 6]], samples, ["P1;P2", "P6"], np.float32))
    assert list(omic.var["Gene names"]) == ["TP53", "MYC"]


MAF = (
    "#version 2.4\n#sequenced_samples: 007 s2 s3 s4\n"
    "Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode|Note\n"
    "TP53|Missense_Mutation|007|a\nTP53|Nonsense_Mutation|007|\nKIT|Silent|007|\nKIT|Splice_Site|s2\n"
    "MYC|3'UTR|s3|\nUnknown|Missense_Mutation|s2|\n"
)


def test_a_maf_marks_the_genes_whose_protein_changes(save):
    values = [[0, 1], [1, 0], [0, 0], [0, 0]]
    assert_same(read(save(MAF)), pd.DataFrame(values, ["007", "s2", "s3", "s4"], ["KIT", "TP53"], np.float32))


@pytest.mark.parametrize(
    ("gene", "effect", "status", "counts"),
    [
        ("TERT", "5'Flank", "Somatic", True),
        ("TERT", "upstream_gene_variant", "", True),
        ("TERT", "3'Flank", "Somatic", False),
        ("TERT", "5'Flank", "Wildtype", False),
        ("KIT", "5'Flank", "Somatic", False),
        ("KIT", "Missense_Mutation", "None", False),
        ("KIT", "Missense_Mutation", "Germline", True),
        ("KIT", "5_prime_UTR_variant", "", False),
        ("KIT", "non_coding_transcript_exon_variant", "", False),
        ("KIT", "splice_region_variant&intron_variant", "", False),
        ("KIT", "splice_region_variant,missense_variant", "", True),
        ("KIT", "splice_donor_variant", "", True),
        ("KIT", "nonsynonymous SNV", "", True),
        ("KIT", "Nonstop_Mutation", "", True),
    ],
)
def test_which_calls_of_a_maf_count(save, gene, effect, status, counts):
    header = "Hugo_Symbol|Variant_Classification|Mutation_Status|Tumor_Sample_Barcode\n"
    omic = read(save(f"{header}TP53|Nonsense_Mutation|Somatic|s1\n{gene}|{effect}|{status}|s2\n"))
    assert (gene in omic.var_names) == counts


def test_generic_assays_of_words(save):
    header = "ENTITY_STABLE_ID|NAME|own|s1|s2|s3\n"
    omic = read(save(header + "a|x|first|yes|No|NA\nb|x|second|true|false|yes\n"))
    assert_same(omic, pd.DataFrame({"a": [1, 0, None], "b": [1, 0, 1]}, ["s1", "s2", "s3"], dtype=np.float32))
    omic = read(save(header + "1p|x|first|Gain|Loss|NA\n8q|x|second|Loss|Loss|Loss\n"))
    flags = {"1p=Gain": [1, 0, None], "1p=Loss": [0, 1, None], "8q=Loss": [1, 1, 1]}
    assert_same(omic, pd.DataFrame(flags, ["s1", "s2", "s3"], dtype=np.float32))


def test_dia_nns_descriptors_are_no_samples(save):
    rows = "TP53|412768|3|1|2\nKIT|KIT|4|4|5\nMYC|MYC|5|7|80\n"
    omic = read(save("Protein.Group|Genes|N.Sequences|s1|s2\n" + rows), samples_in="columns")
    assert_same(omic)
    assert list(omic.var["N.Sequences"]) == [3, 4, 5]


def test_columns_beside_the_listed_samples_are_annotation_unless_numbered_like_them(save):
    path = save("id|MW|s1|s2|coverage\nTP53|43.7|1|2|0.5\nKIT|110|4|5|\nMYC|50|7|80|0.25\n")
    omic = read(path, obs=save("sample|age\ns1|50\ns9|60\n", "sheet.txt"))
    assert_same(omic)
    np.testing.assert_array_equal(omic.var[["MW", "coverage"]], [[43.7, 0.5], [110, np.nan], [50, 0.25]])


def test_a_geo_characteristic_without_a_name_can_be_stored(save, tmp_path):
    content = '!Sample_characteristics_ch1|": a"|": b"\n' + GEO.format(body())
    mm.io.write_h5mu(mm.io.read_omics({"rna": save(content)}), tmp_path / "out.h5mu")
    assert list(mm.io.read_h5mu(tmp_path / "out.h5mu")["rna"].obs["characteristics_ch1"].str[0]) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GCT_2.replace("3|2\n", "4|2\n"), "line 2: 4 features are announced, but there are 3"),
        (GCT_2.replace("3|2\n", "3|3\n"), "line 2: 3 samples are announced"),
        (GCT_2.replace("3|2\n", ""), "numbers of rows and columns"),
        (GCT_3.replace("80", "high"), "line 8: 'high'"),
        (GEO.format(""), "no values.*supplementary"),
        (GEO.format(body()).rpartition("MYC")[0], "cut short"),
        (MAF + "TP53|Missen", "line 10: .*cut short"),
        ("Protein IDs|Intensity|Score|Reverse\nP1|5|7|\n", "no intensities by sample"),
        ("Hugo_Symbol|Sample_Id|Value\nTP53|s1|2\n", "lists events"),
        ("Hugo_Symbol|s1|padj\n" + body(), "'padj' may describe"),
    ],
)
def test_broken_files_are_refused_with_the_cause(save, content, message):
    with pytest.raises(ValueError, match=rf"omic\.txt.*{message}"):
        read(save(content))


@pytest.fixture
def tenx(save, tmp_path):
    def write(features="features.tsv", prefix="", ending=".gz", kinds=("|Gene Expression",) * 3):
        matrix = io.BytesIO()
        scipy.io.mmwrite(matrix, sp.coo_matrix(EXPECTED.T.to_numpy(int)))
        rows = [f"ENSG{at}|{gene}{kinds[at]}\n" for at, gene in enumerate(EXPECTED.columns)]
        save("".join(rows), prefix + features + ending)
        save("s1\ns2\n", f"{prefix}barcodes.tsv{ending}")
        return save(matrix.getvalue().decode(), f"{prefix}matrix.mtx{ending}")

    return write


@pytest.mark.parametrize(
    "how", [{}, {"ending": ""}, {"features": "genes.tsv", "prefix": "GSM1_", "kinds": [""] * 3}]
)
def test_10x_folders(tenx, how):
    matrix = tenx(**how)
    assert_same(read(matrix.parent))
    assert_same(read(matrix))


def test_10x_kinds_of_feature_become_omics(tenx):
    matrix = tenx(kinds=["|Gene Expression", "|Antibody Capture", "|Multiplexing Capture"])
    mdata = mm.io.read_omics({"cells": matrix})
    assert {name: list(omic.var_names) for name, omic in mdata.mod.items()} == {
        "rna": ["TP53"],
        "prot": ["KIT"],
    }
    with pytest.raises(ValueError, match="holds an omic 'rna'"):
        mm.io.read_omics({"cells": matrix, "rna": matrix})


def test_10x_files_that_do_not_belong_together(tenx, save, tmp_path):
    with pytest.raises(ValueError, match=r"no matrix\.mtx"):
        read(tmp_path)
    tenx()
    save("s1\n", "barcodes.tsv.gz")
    with pytest.raises(ValueError, match=r"2 columns, but .* 1 barcodes"):
        read(tmp_path)
    tenx(prefix="other_")
    with pytest.raises(ValueError, match="name one"):
        read(tmp_path)


def write_10x_h5(path, counts, barcodes):
    counts = sp.csr_matrix(counts)
    features = {
        "name": EXPECTED.columns,
        "id": "abc",
        "feature_type": ["Gene Expression"] * 3,
        "genome": "ggg",
    }
    with h5py.File(path, "w") as file:
        for name in ("data", "indices", "indptr"):
            file[f"matrix/{name}"] = getattr(counts, name).astype(np.int32)
        file["matrix/shape"], file["matrix/barcodes"] = counts.shape[::-1], np.array(list(barcodes), "S")
        for name, values in features.items():
            file[f"matrix/features/{name}"] = np.array(list(values), "S")
    return path


def test_10x_h5(tmp_path):
    assert_same(read(write_10x_h5(tmp_path / "filtered.h5", EXPECTED.to_numpy(), EXPECTED.index)))
    with pytest.raises(ValueError, match="empty droplets"):
        read(write_10x_h5(tmp_path / "raw.h5", sp.eye(20_000, 3), map(str, range(20_000))))
    ad.AnnData(EXPECTED).write_h5ad(tmp_path / "other.h5")
    with pytest.raises(ValueError, match="no 10x matrix"):
        read(tmp_path / "other.h5")


def test_10x_h5_of_two_genomes(tmp_path):
    with h5py.File(tmp_path / "both.h5", "w") as file:
        for genome, part in {"hg19": EXPECTED.iloc[:, :2], "mm10": EXPECTED.iloc[1:, 2:]}.items():
            counts = sp.csc_matrix(part.T.to_numpy("int32"))
            for name in ("data", "indices", "indptr", "shape"):
                file[f"{genome}/{name}"] = getattr(counts, name)
            for name, values in {"barcodes": part.index, "genes": part, "gene_names": part}.items():
                file[f"{genome}/{name}"] = np.array(list(values), "S")
    assert_same(read(tmp_path / "both.h5"), EXPECTED.replace(7, 0))


@pytest.mark.filterwarnings("ignore:::zarr", "ignore:::anndata")
def test_zarr(tmp_path):
    ad.AnnData(EXPECTED).write_zarr(tmp_path / "rna.zarr")
    assert_same(read(tmp_path / "rna.zarr"))
    md.MuData({"rna": ad.AnnData(EXPECTED)}).write_zarr(tmp_path / "all.zarr")
    with pytest.raises(ValueError, match="whole data set"):
        read(tmp_path / "all.zarr")


@pytest.mark.parametrize(
    ("table", "samples_in"),
    [
        (EXPECTED, "rows"),
        (EXPECTED.T.astype("Int64").assign(band="17p"), "columns"),
        (EXPECTED.reset_index(names="sample"), "rows"),
        (EXPECTED.reset_index(names="sample").set_axis([3, 8]), "rows"),
        (EXPECTED.assign(sample_id=EXPECTED.index).reset_index(drop=True), "rows"),
    ],
)
def test_parquet(tmp_path, table, samples_in):
    table.to_parquet(tmp_path / "rna.parquet")
    pd.DataFrame({"id": ["s2", "s1"], "dose": [1.234, None]}).to_parquet(tmp_path / "sheet.parquet")
    mdata = mm.io.read_omics({"rna": tmp_path / "rna.parquet"}, obs=tmp_path / "sheet.parquet")
    assert_same(mdata["rna"])
    assert_same(read(tmp_path / "rna.parquet", samples_in=samples_in))
    assert mdata.obs["dose"].dropna().to_dict() == {"s2": 1.234}


@pytest.mark.parametrize(
    ("table", "message"),
    [(EXPECTED.replace(80, np.inf), "row 's2', column 'MYC' is infinite"), (EXPECTED.astype(str), "as text")],
)
def test_parquet_without_usable_numbers(tmp_path, table, message):
    table.to_parquet(tmp_path / "rna.parquet")
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "rna.parquet", samples_in="rows")


@pytest.mark.parametrize("name", ["rna.parquet", "rna.h5", "matrix.mtx"])
def test_damaged_binary_files_are_refused(save, name):
    with pytest.raises(ValueError, match=f"{name}.*cut short"):
        read(save("PAR1 and no more", name))
