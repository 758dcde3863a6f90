import inspect
import re

import pytest

import monet_mudata as mm

PUBLIC = [getattr(part, name) for part in (mm.tl, mm.get, mm.pl, mm.pp) for name in part.__all__]


@pytest.mark.parametrize("function", [*PUBLIC, mm.write_report], ids=lambda function: function.__name__)
def test_every_parameter_is_described_once(function):
    section = re.search(r"(?s)Parameters\n-+\n(.*?)\n\n", inspect.getdoc(function))[1]
    described = [name.lstrip("*") for line in re.findall(r"(?m)^\S.*", section) for name in line.split(", ")]
    assert sorted(described) == sorted(inspect.signature(function).parameters)
