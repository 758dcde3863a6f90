"""The table of tuned constants in docs/methods.md gives the code's values, and misses no named one."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import monet_mudata

PAGE = (Path(__file__).parent.parent / "docs" / "methods.md").read_text(encoding="utf-8")
TABLE = dict(re.findall(r"(?m)^\| `([\w.]+)` \|.*\|(.*)\|$", PAGE.split("## Tuned constants")[1]))

FOLDERS = ["omics", "correction", "groups", "weighting", "monet"]
# Of the other weightings, levels, `classify`, and what is only measured after the modules are found.
OFF_THE_PATH = """
    omics.conversion omics.matching correction.features correction.mixing groups.factor_model
    groups.calibration weighting.consensus weighting.dense weighting.mixture weighting.nemo
    monet.dendrogram monet.levels
""".split()  # noqa: SIM905
NOT_TUNED = {
    "theory, definitions and codes": "HALVED_GAUSSIAN FLAT _TW_SHAPE _TW_SCALE _TW_SHIFT NORMAL_TYPES "
    "LARGEST_GENOTYPE FEWEST_MEMBERS NO_CLUSTER",
    "levels of tests": "LEVEL GAP_LEVEL LEAST_ERRORS",
    "rounding, and grids that are searched": "LARGEST_EXACT_COUNT RIDGE VARIANCES SHARPNESSES",
    "draws": "SAMPLES_JUDGED FEATURES_TRIED SAMPLES_SEARCHED FEATURES_SEARCHED MOST_SAMPLES_FITTED "
    "MOST_VALUES_FITTED ROWS_FOR_VARIANCES PREVIEW_SAMPLES PREVIEW_FEATURES MOST_FITTED MOST_CALIBRATED "
    "MOST_COUNTED MOST_SIMULATED THINNING ROWS_CHECKED ROWS_JUDGED FEATURES_JUDGED",
    "iterations": "POWER_ITERATIONS OVERSAMPLING N_ROUNDS N_STEPS N_HELD_STEPS N_EM_STEPS N_MIXTURE_STEPS "
    "N_DIRECTIONS MOST_TRIMMINGS MOST_RUNS_A_RESTART",
    "blocks": "ROWS_AT_ONCE BLOCK_VALUES BLOCK TILE RUN",
}


def load(source):
    module = importlib.import_module(f"monet_mudata.{source}")
    return module, ast.parse(inspect.getsource(module))


def numbers_in(node):
    return {x.value for x in ast.walk(node) if isinstance(x, ast.Constant) and type(x.value) in (int, float)}


@pytest.mark.parametrize("source", TABLE)
def test_each_value_is_the_codes(source):
    module, tree = load(source)
    for entry in TABLE[source].split():
        name, sign, text = re.fullmatch(r"`(\w+)([=:])([\d.,/*]+)`", entry).groups()
        values = np.ravel(eval(text)).tolist()
        if sign == "=":
            assert np.ravel(getattr(module, name)).tolist() == values, name
        else:
            functions = [x for x in ast.walk(tree) if isinstance(x, ast.FunctionDef) and x.name == name]
            assert any(set(values) <= numbers_in(function) for function in functions), name


def test_every_named_number_on_the_way_to_a_module_is_listed_or_not_tuned():
    root, excused = Path(monet_mudata.__file__).parent, " ".join(NOT_TUNED.values()).split()
    sources = {f"{folder}.{path.stem}" for folder in FOLDERS for path in (root / folder).glob("[!_]*.py")}
    missing = [
        f"{source}.{name}"
        for source in sorted(sources.union(TABLE).difference(OFF_THE_PATH))
        for node in load(source)[1].body
        if isinstance(node, ast.Assign) and numbers_in(node)
        for name in re.findall(r"\b[A-Z_]+\b", ast.unparse(node.targets[0]))
        if name not in excused and f"`{name}=" not in TABLE.get(source, "")
    ]
    assert not missing
