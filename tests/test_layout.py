"""The packages that users call share code through results/ and the cores, not with each other."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import monet_mudata

ROOT = Path(monet_mudata.__file__).parent
SURFACE = ["pp", "tl", "get", "pl", "report", "bridge"]


def imported(path):
    """Each relative import's target, as the names below the root."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = (
                *package[: len(package) - node.level + 1],
                *filter(None, (node.module or "").split(".")),
            )
            yield from ((*module, alias.name) for alias in node.names)


@pytest.mark.parametrize("package", [*SURFACE, "results", "runs", "inputs"])
def test_no_private_file_of_another_package_is_imported(package):
    targets = {target for path in (ROOT / package).rglob("*.py") for target in imported(path)}
    others = [target for target in targets if target[0] in SURFACE and target[0] != package]
    assert targets
    assert not [target for target in others if package not in SURFACE or target[1:] > ()]


def test_the_command_line_imports_no_private_file_of_io():
    files = {
        target[1] for path in (ROOT / "cli").glob("*.py") for target in imported(path) if target[0] == "io"
    }
    assert files and not [name for name in files if name.startswith("_")]


def test_packages_import_each_other_one_way():
    needs = {
        folder.name: {target[0] for path in folder.rglob("*.py") for target in imported(path)} - {folder.name}
        for folder in ROOT.iterdir()
    }
    order = list(TopologicalSorter(needs).static_order())  # a circle is a CycleError
    assert order.index("omics") < order.index("inputs") < order.index("io") < order.index("cli")
