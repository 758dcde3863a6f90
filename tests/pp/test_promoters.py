import anndata as ad
import numpy as np
import pandas as pd
import pytest

import monet_mudata as mm

GENES = pd.DataFrame(
    {"chrom": "1", "start": [5000, 20000], "end": [9000, 30000], "strand": ["+", "-"]}, index=["FWD", "REV"]
)


def pairs(*args, **options):
    return set(mm.pp.promoter_map(*args, **options).itertuples(index=False, name=None))


@pytest.mark.parametrize("seed", range(3))
def test_pairs_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)

    def intervals(count, prefix):
        start = rng.integers(300, size=count)
        columns = {"chrom": rng.choice(["chr1", "chr2"], count), "start": start}
        names = [f"{prefix}{i}" for i in range(count)]
        return pd.DataFrame(columns, names).assign(end=start + rng.integers(20, size=count))

    peaks, genes = intervals(80, "p"), intervals(30, "g").assign(strand=rng.choice([1, -1], 30))
    expected = {
        (peak.Index, gene.Index)
        for peak in peaks.itertuples()
        for gene in genes.itertuples()
        for base in range(peak.start, peak.end + 1)
        if peak.chrom == gene.chrom
        and -10 <= (base - gene.start if gene.strand > 0 else gene.end - base) <= 3
    }
    assert expected and pairs(peaks, genes, upstream=10, downstream=3) == expected


def test_probes_within_two_kilobases_upstream_on_either_strand():
    positions = [2999, 3000, 5000, 5001, 19000, 29999, 32000, 32001, np.nan]
    probes = pd.DataFrame({"CHR": "chr1", "MAPINFO": positions, "Name": list("abcdefghi")})
    expected = {("b", "FWD"), ("c", "FWD"), ("g", "REV")}
    assert pairs(probes, GENES) == expected
    assert (
        pairs(probes, GENES.assign(tss=[5000, 30000], start=0).rename_axis("gene").reset_index()) == expected
    )


def test_peaks_by_their_names():
    names = ["chr1:2000-3100", "chr1-31000-31500", "chr1_100_200", "chr1:4000", "other"]
    expected = {(names[0], "FWD"), (names[1], "REV"), (names[3], "FWD")}
    assert pairs(names, GENES) == pairs(ad.AnnData(var=pd.DataFrame(index=names)), GENES) == expected


@pytest.mark.parametrize(
    ("features", "genes", "message"),
    [
        (["cg001"], GENES, "'cg001'"),
        (["NC_000001.11:5-9"], GENES, "'NC_000001.11', while the genes have '1'"),
        (["1:5-9"], GENES.drop(columns="strand"), "needs a column 'strand'"),
        (["1:5-9"], GENES.drop(columns="end"), "needs a column 'end'"),
        (["1:5-9"], GENES.assign(strand="*"), r"not '\*'"),
        (["1:5-9"], GENES.reset_index(drop=True), "needs a column 'gene'"),
        (["1:9-5"], GENES, "start lies after the end"),
    ],
)
def test_bad_coordinates_are_named(features, genes, message):
    with pytest.raises(ValueError, match=message):
        mm.pp.promoter_map(features, genes)


def test_gene_bodies_match_a_search_of_all_pairs():
    rng = np.random.default_rng(0)
    starts, peaks = rng.integers(0, 5000, 40), rng.integers(0, 6000, 200)
    genes = pd.DataFrame({"chrom": "1", "start": starts, "end": starts + rng.integers(1, 900, 40)})
    genes = genes.assign(strand=rng.choice(["+", "-"], 40), gene=[f"g{i}" for i in range(40)])
    found = mm.pp.promoter_map([f"chr1:{at}-{at + 20}" for at in peaks], genes, upstream=50, gene_body=True)
    assert set(zip(found["feature"], found["gene"], strict=True)) == {
        (f"chr1:{at}-{at + 20}", row.gene)
        for at in peaks
        for row in genes.itertuples()
        if row.start - 50 * (row.strand == "+") - 20 <= at <= row.end + 50 * (row.strand == "-")
    }
