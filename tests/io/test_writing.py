"""A failure never costs the old file, and text stays text."""

import subprocess
import sys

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
def test_a_full_disk_leaves_the_old_file(old):
    code = """
import resource, sys, monet_mudata as mm
mdata, write = mm.datasets.miniacc(), mm.io.write_h5mu
for limit in (1_000, 30_000, 100_000, 300_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
    try:
        write(mdata, sys.argv[1], overwrite=True)
    except OSError as error:
        print(error.strerror)
"""
    done = run_python(code, old)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"Cannot write {old}: File too large.\n" * 4
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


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
