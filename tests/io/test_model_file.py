"""A damaged model file is refused before HDF5 reads any of it."""

from pathlib import Path

import anndata as ad
import pytest

import monet_mudata as mm
from monet_mudata.runs.model_file import ENTRY, read_model_file


def test_any_changed_byte_is_noticed(tmp_path):
    reference = mm.io.read_h5mu(Path(__file__).parents[1] / "stored" / "version2" / "reference.h5mu")
    mm.io.write_model(reference, file := tmp_path / "model.h5ad")
    assert list(read_model_file(file).groups) == list(ad.read_h5ad(file).uns[ENTRY]["groups"])
    sound = file.read_bytes()
    for place in [0, 40, *range(500, len(sound), 4001), len(sound) - 1]:
        file.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
        with pytest.raises(ValueError, match=r"damaged.*checksum"):
            read_model_file(file)
