import pytest
from analysed_cohort import analysed


@pytest.fixture(scope="session")
def original():
    """Shared: not to be changed."""
    return analysed()


@pytest.fixture
def mdata(original):
    return original.copy()
