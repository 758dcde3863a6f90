import pytest
from planted_query import fitted_reference

import monet_mudata as mm


@pytest.fixture(scope="session")
def reference():
    fitted = fitted_reference()
    mm.tl.rename_modules(fitted, {f"M{code + 1}": f"type{code}" for code in range(4)})
    mm.tl.monti(fitted, "type", rank=8, n_starts=1)
    return fitted


@pytest.fixture(params=[{}, {"key": "monti"}, {"labels": "type"}], ids=["modules", "monti", "labels"])
def path(request):
    """The options of each kind of call."""
    return request.param
