"""No output of a command replaces anything that it reads."""

from pathlib import Path

import pytest

from monet_mudata.cli import main

FILES = ["book.xlsx", "tenx/matrix.mtx", "tenx/barcodes.tsv", "tenx/notes.tsv", "cells.zarr/part.tsv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in map(Path, FILES):
        path.parent.mkdir(exist_ok=True)
        path.write_text("input")
    Path("link.xlsx").symlink_to("book.xlsx")


@pytest.mark.parametrize(
    "line",
    [
        "run rna=book.xlsx#rna --table book.xlsx",
        "run rna=book.xlsx#rna --table link.xlsx",
        "run rna=tenx --obs book.xlsx#samples --table book.xlsx",
        "run rna=tenx --table tenx/barcodes.tsv",
        "run rna=tenx/matrix.mtx --table tenx/barcodes.tsv",
        "run cells.zarr --table cells.zarr/part.tsv",
        "monti rna=tenx --groupby type --gene-maps rna=book.xlsx#map --table book.xlsx",
    ],
)
def test_a_part_of_an_input_is_not_replaced(line, capsys):
    assert main([*line.split(), "-o", "out.h5mu", "--overwrite"]) == 1
    assert "is also an input" in capsys.readouterr().err
    assert {Path(name).read_text() for name in FILES} == {"input"}


def test_other_files_in_an_inputs_folder_may_be_replaced(capsys):
    main(["run", "rna=tenx", "-o", "out.h5mu", "--table", "tenx/notes.tsv", "--overwrite"])
    assert "Matrix Market" in capsys.readouterr().err  # it went on to read
