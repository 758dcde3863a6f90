"""A failure never costs the old file, and text stays text."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import monet_mudata as mm

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits and links")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.h5mu").write_text("old")
    return tmp_path / "old.h5mu"


def test_replacing_needs_a_request(old):
    with pytest.raises(FileExistsError, match="`overwrite`"), mm.io.atomic_write(old):
        pass
    with mm.io.atomic_write(old, overwrite=True) as draft:
        draft.write_text("new")
        assert old.read_text() == "old"
    assert [path.read_text() for path in old.parent.iterdir()] == ["new"]


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_failure_leaves_only_the_old_file(old, failure):
    with pytest.raises(failure), mm.io.atomic_write(old, overwrite=True) as draft:
        draft.write_text("half")
        raise failure
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(FileExistsError), mm.io.atomic_write(tmp_path / "out") as draft:
        draft.write_text("ours")
        (tmp_path / "out").write_text("theirs")
    assert (tmp_path / "out").read_text() == "theirs"


@posix
def test_permissions_and_links_are_kept(old):
    old.chmod(0o600)
    link = old.with_name("link")
    link.symlink_to(old)
    with mm.io.atomic_write(link, overwrite=True) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_unwritable_destinations(old):
    for path, message in [
        (old.parent, "folder"),
        (old.parent / "absent" / "out", "no folder"),
        (old / "out", "no folder"),
    ]:
        with pytest.raises(OSError, match=message):
            mm.io.require_writable(path, overwrite=True)


def run_python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@posix
def test_a_kill_leaves_the_old_file(old):
    code = """
import os, signal, sys, monet_mudata as mm
with mm.io.atomic_write(sys.argv[1], overwrite=True) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert run_python(code, old).returncode == -9
    assert old.read_text() == "old"


@posix
def test_on_a_full_disk_every_writer_says_so_once_and_leaves_the_old_file(tmp_path):
    code = """
import pathlib, resource, sys, monet_mudata as mm
mdata = mm.io.read_h5mu(sys.argv[1])
table = mdata["rna"].to_df()
writers = {
    "h5mu": lambda path, **how: mm.io.write_h5mu(mdata, path, **how),
    "h5ad": lambda path, **how: mm.io.write_model(mdata, path, **how),
    "xlsx": lambda path, **how: mm.io.write_sheets({"a": table[:1], "b": table, "c": table}, path, **how),
    "tsv.gz": lambda path, **how: mm.io.write_table(table, path, **how),
    "svg": lambda path, **how: mm.pl.coverage(mdata, file=path, **how),
}
for suffix, write in writers.items():
    resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
    write(path := pathlib.Path(sys.argv[2], f"old.{suffix}"))
    size = path.stat().st_size
    path.write_text("old")
    for limit in (100, size // 10, size // 2, size * 9 // 10):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
        try:
            write(path, overwrite=True)
        except OSError as error:
            print(error.strerror.replace(str(path), "it"))
"""
    stored = Path(__file__).parents[1] / "stored" / "version2" / "reference.h5mu"
    done = run_python(code, stored, tmp_path)
    assert (done.returncode, done.stderr.count("Traceback")) == (0, 0), done.stderr
    assert done.stdout == "Cannot write it: File too large.\n" * 20
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 5


def test_a_workbook_is_drafted_beside_its_destination(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    mm.io.write_table(pd.DataFrame({"sample": ["s1"]}), tmp_path / "out.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["out.xlsx"]


def test_text_beyond_a_cell_goes_on_in_whole_words(tmp_path):
    genes = ", ".join(f"G{number:05}" for number in range(9000))
    mm.io.write_table(pd.DataFrame({"genes": [genes, "A", None], "n": [1, 2, 3]}), tmp_path / "out.xlsx")
    saved = pd.read_excel(tmp_path / "out.xlsx")
    assert list(saved) == ["genes", "genes 2", "genes 3", "n"] and saved.iat[1, 0] == "A"
    assert "".join(saved.iloc[0, :3]) == genes and saved.iat[0, 0][-1] in ", "


@pytest.mark.parametrize("names", [["x" * 32], ["a/b"], [""], ["Genes", "genes"]])
def test_names_that_no_sheet_can_have_are_refused(tmp_path, names):
    with pytest.raises(ValueError, match="31 characters"):
        mm.io.write_sheets(dict.fromkeys(names, pd.DataFrame({"a": [1]})), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


NAMES = ["007", "SEPT2", "=1+1", "@home", "a;=2", 'say "x"']
TABLE = pd.DataFrame(
    {"module": pd.Categorical(["M1", None, *"ABC-"]), "=score": [-1.5, np.nan, 1, 2, 3, 4]}, NAMES
)


def test_excel_marks_all_text_as_text(tmp_path):
    mm.io.write_table(TABLE, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(name, "s") for name in ["name", *NAMES]]
    assert [cell.value for cell in sheet["C"]] == ["=score", -1.5, None, 1, 2, 3, 4]


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv.gz", "\t")])
def test_text_files_hold_no_formula(tmp_path, name, delimiter):
    mm.io.write_table(TABLE, tmp_path / name)
    saved = pd.read_csv(tmp_path / name, sep=delimiter)
    assert list(saved["name"]) == ["007", "SEPT2", "'=1+1", "'@home", "a;=2", 'say "x"']
    assert saved["module"].iat[-1] == "'-"
    np.testing.assert_array_equal(saved["'=score"], TABLE["=score"])
    assert TABLE["module"].iat[-1] == "-"
