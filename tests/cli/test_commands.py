import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import mudata as md
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import monet_mudata as mm
from monet_mudata.cli import COMMANDS, main
from monet_mudata.cli._locking import turn_to_replace


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    """The same data as data.h5mu and as tables, in the working folder."""
    monkeypatch.chdir(tmp_path)
    mdata = mm.datasets.simulated_nested_modules()
    mm.io.write_h5mu(mdata, "data.h5mu")
    mdata["omic1"].to_df().T.to_csv("one.tsv", sep="\t")
    mdata["omic2"].to_df().to_csv("two.csv", sep=";", decimal=",")
    mdata["omic3"].write_h5ad("three.h5ad")
    mdata.obs[::-1].to_excel("clinical.xlsx")
    return mdata


TABLES = "omic1=one.tsv omic2=two.csv omic3=three.h5ad"


def command(line):
    return main(line.split())


def files():
    return {path.name: path.read_bytes() for path in Path.cwd().iterdir()}


def test_help_imports_nothing_heavy():
    code = """
import contextlib, sys
from monet_mudata.cli import COMMANDS, main
for name in COMMANDS:
    with contextlib.suppress(SystemExit):
        main([name, "--help"])
sys.exit(str({"numpy", "pandas", "h5py", "joblib"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.count("usage: monet-mudata") == len(COMMANDS)
    assert done.stderr == "set()\n"


def test_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert command("demo") == 0
    coverage = md.read_h5mu("miniacc.h5mu").uns["monet"]["coverage"]
    printed = capsys.readouterr().out.splitlines()
    assert len(printed) == len(coverage) + 2 > 3
    assert printed[1].endswith(", ".join(coverage.columns[coverage.loc["M1"]]))
    assert "M1" in Path("miniacc.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("inputs", ["data.h5mu", f"{TABLES} --obs clinical.xlsx"])
def test_run_equals_the_library(cohort, inputs):
    assert command(f"run {inputs} --output out.h5mu --table out.csv") == 0
    mm.tl.monet(cohort)
    saved = md.read_h5mu("out.h5mu")
    assert saved.obs["monet"].dropna().to_dict() == cohort.obs["monet"].dropna().to_dict()
    assert list(saved.obs["truth"].astype(str)) == list(cohort.obs["truth"])
    table = pd.read_csv("out.csv", index_col=0)
    assert table.iloc[:, 0].dropna().to_dict() == cohort.obs["monet"].dropna().to_dict()


@pytest.mark.filterwarnings("ignore:::zarr", "ignore:::anndata")
def test_a_zarr_store_with_two_sheets(cohort):
    cohort.write_zarr("data.zarr")
    patients = pd.Series(range(cohort.n_obs), cohort.obs_names, name="patient") // 2
    patients.to_csv("samples.csv")
    pd.DataFrame({"patient": patients.unique(), "age": 20 + patients.unique()}).to_csv(
        "ages.csv", index=False
    )
    assert command("run data.zarr --obs ages.csv --obs samples.csv --output out.h5mu") == 0
    obs = md.read_h5mu("out.h5mu").obs
    assert obs["age"].to_dict() == (20 + patients).to_dict()
    assert obs["monet"].nunique() == 5


def test_options_reach_the_library(cohort):
    options = "--weighting consensus --offset 0.3 --mods omic1 omic3 --omic-weights omic1=0.5 --n-restarts 2"
    assert command(f"run data.h5mu -o out.h5mu {options} --min-size 12 --seed 3 --key mine --n-jobs 1") == 0
    same = {"weighting": "consensus", "offset": 0.3, "n_restarts": 2, "min_size": 12, "rng": 3}
    mm.tl.monet(cohort, mods=["omic1", "omic3"], omic_weights={"omic1": 0.5}, **same)
    assert md.read_h5mu("out.h5mu").uns["mine"]["objective"] == cohort.uns["monet"]["objective"]


def test_modules_of_features(cohort, capsys):
    assert command("run data.h5mu -o out.h5mu --axis var --mods omic3 --table out.csv") == 0
    sizes = [int(line.split()[1]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert pd.read_csv("out.csv")["monet"].count() == sum(sizes[:-1]) > 0


def test_a_large_file_is_left_on_disk_and_can_be_replaced(cohort, monkeypatch):
    monkeypatch.setattr("monet_mudata.io.data_sets.size_in_memory", lambda _: 2**60)
    assert command("run data.h5mu --output data.h5mu --overwrite") == 0
    saved = md.read_h5mu("data.h5mu")
    assert (saved["omic1"].X == cohort["omic1"].X).all()
    assert saved.obs["monet"].nunique() == 5


def test_classify_one_new_sample_from_a_table(cohort):
    assert command("run data.h5mu --output reference.h5mu") == 0
    cohort["omic3"].to_df().loc[["sample40"]].rename(index={"sample40": "new"}).T[::-1].to_csv("new.csv")
    assert command("classify omic3=new.csv --reference reference.h5mu -o new.h5mu --table new.tsv") == 0
    expected = md.read_h5mu("reference.h5mu").obs.at["sample40", "monet"]
    assert md.read_h5mu("new.h5mu").obs["monet"].to_dict() == {"new": expected}
    assert pd.read_csv("new.tsv", sep="\t").iloc[0, :2].tolist() == ["new", expected]


def test_classify_with_monti(cohort):
    genes = cohort["omic2"].var_names
    reference = md.MuData({name: cohort[name].copy() for name in ("omic2", "omic3")})
    reference["omic3"].var_names = genes
    reference.update()
    reference.obs["truth"] = cohort.obs["truth"]
    mm.io.write_h5mu(reference, "query.h5mu")
    mm.tl.monti(reference, "truth", rank=10)
    mm.io.write_h5mu(reference, "reference.h5mu")
    assert (
        command("classify query.h5mu --reference reference.h5mu --key monti -o new.h5mu --table new.csv") == 0
    )
    assert adjusted_rand_score(cohort.obs["truth"], md.read_h5mu("new.h5mu").obs["monti"].cat.codes) > 0.8
    assert len(pd.read_csv("new.csv")) == cohort.n_obs


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run absent.h5mu -o out.h5mu", "absent.h5mu: No such file"),
        ("run rna=absent.csv -o out.h5mu", "absent.csv: No such file"),
        ("run data.h5mu -o data.h5mu", "exists already. Choose another name, or set --overwrite"),
        ("run data.h5mu -o absent/out.h5mu", "there is no folder"),
        ("run data.h5mu -o out.csv", "must end in .h5mu"),
        ("run data.h5mu -o out.h5mu --table out.doc", "Cannot tell the format"),
        (f"run {TABLES} -o out.h5mu --table two.csv --overwrite", "--table two.csv is also an input"),
        ("run data.h5mu -o out.h5mu --report out.h5mu", "is also --output"),
        ("run data.h5mu -o out.h5mu --report r.html --clinical agee", "no 'agee'"),
        ("run data.h5mu -o out.h5mu --clinical truth", "add --report"),
        ("run data.h5mu one.tsv -o out.h5mu", "give it alone"),
        ("run a=one.tsv a=two.csv -o out.h5mu", "Two inputs are named 'a'"),
        ("run one.tsv -o out.h5mu", "Set --samples-in"),
        ("run data.h5mu -o out.h5mu --tcga-patients", "--tcga-patients is for OMIC=FILE"),
        ("classify one.tsv --reference data.h5mu -o data.h5mu --overwrite", "is also an input"),
        ("classify data.h5mu --reference data.h5mu -o out.h5mu", "no result"),
    ],
)
def test_mistakes_are_reported_before_any_work(cohort, capsys, monkeypatch, line, message):
    monkeypatch.setattr(mm.tl, "monet", lambda *_, **__: pytest.fail("the computation started"))
    before = files()
    assert command(f"{line} --quiet") == 1
    error = capsys.readouterr().err
    assert error.startswith("monet-mudata: error: ")
    assert error.count("\n") == 1
    assert message in error
    assert files() == before


def test_the_librarys_errors_name_flags(cohort, capsys):
    assert command("run data.h5mu -o out.h5mu --use-rep omic9=X_pca") == 1
    assert "--use-rep names 'omic9', but the omics are 'omic1'" in capsys.readouterr().err
    with pytest.raises(ValueError, match="`use_rep`"):
        command("run data.h5mu -o out.h5mu --use-rep omic9=X_pca --debug")


@pytest.mark.parametrize(
    "options", ["--omic-weights a=b", "--layer x --layer a=y", "--layer a=x --layer a=y"]
)
def test_unusable_per_omic_values(options):
    with pytest.raises(SystemExit, match="2"):
        command(f"run data.h5mu -o out.h5mu {options}")


def hiding(stop):
    try:
        signal.raise_signal(stop)
    except KeyboardInterrupt:
        raise ImportError("an extension failed to load") from None


def dropping(stop):
    with suppress(KeyboardInterrupt):
        signal.raise_signal(stop)
    for _ in range(1000):
        time.sleep(0.01)


posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@posix
@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("SIGTERM", signal.raise_signal),
        ("SIGHUP", signal.raise_signal),
        ("SIGINT", hiding),
        ("SIGTERM", dropping),
    ],
)
def test_a_signal_while_writing_leaves_the_old_file(cohort, monkeypatch, capsys, name, library):
    monkeypatch.setattr("os.fsync", lambda _: library(signal.Signals[name]))
    before = files()
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` ignores it
    status = command("run data.h5mu -o data.h5mu --overwrite --quiet")
    signal.signal(signal.SIGINT, inherited)
    assert status == 130
    assert capsys.readouterr().err == "monet-mudata: interrupted\n"
    assert files() == before


@posix
def test_a_run_under_nohup_outlives_its_terminal(cohort, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: signal.raise_signal(signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    status = command("run data.h5mu -o out.h5mu")
    signal.signal(signal.SIGHUP, before)
    assert status == 0


@posix
def test_sigterm_while_the_libraries_load_ends_the_command_quietly(tmp_path):
    (tmp_path / "h5py.py").write_text("import signal; signal.raise_signal(signal.SIGTERM)")
    line = [sys.executable, "-B", "-m", "monet_mudata", "demo", "--overwrite"]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (130, "monet-mudata: interrupted\n")
    assert [path.name for path in tmp_path.iterdir()] == ["h5py.py"]


def test_a_truncated_file_gives_one_line_from_a_real_process(cohort):
    Path("cut.h5mu").write_bytes(Path("data.h5mu").read_bytes()[:100_000])
    line = [sys.executable, "-m", "monet_mudata", "run", "cut.h5mu", "-o", "out.h5mu"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("monet-mudata: error: Cannot read cut.h5mu: it is cut short")
    assert done.stderr.count("\n") == 1


def test_two_commands_on_one_file_keep_both_results(cohort):
    line = [sys.executable, "-m", "monet_mudata", "run", "data.h5mu", "-o", "data.h5mu", "--overwrite"]
    with turn_to_replace("data.h5mu"):
        runs = [subprocess.Popen([*line, "--key", key], stderr=subprocess.PIPE, text=True) for key in "ab"]
        for run in runs:
            assert any("Waiting for another command" in said for said in run.stderr)
    for run in runs:
        run.communicate()
    assert [run.returncode for run in runs] == [0, 0]
    assert {"a", "b"} <= set(md.read_h5mu("data.h5mu").uns)
    assert not list(Path.cwd().glob(".*"))


def test_batches_and_covariates_are_removed(cohort):
    cohort.obs["plate"], cohort.obs["age"] = np.arange(cohort.n_obs) % 2, np.sin(np.arange(cohort.n_obs))
    mm.io.write_h5mu(cohort, "plated.h5mu")
    assert command("run plated.h5mu -o out.h5mu --batch-key omic2=plate --regress-out age") == 0
    params = md.read_h5mu("out.h5mu").uns["monet"]["params"]
    assert {omic: list(columns) for omic, columns in params["batch_key"].items()} == {"omic2": ["plate"]}
    assert [list(columns) for columns in params["covariates"].values()] == [["age"]] * 3
