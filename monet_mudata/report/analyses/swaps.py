"""Profiles that seem to be another sample's."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from ... import get
from ...inputs.reading import Data
from ..analysis import Analysis, Claim
from ..blocks import plural
from ..study import Study

QUICK_SAMPLES = 1000


def quick_swaps(data: Data, key: str) -> pd.DataFrame:
    """Empty for many samples, and where they cannot be sought."""
    with suppress(ValueError, KeyError):
        if data.n_obs <= QUICK_SAMPLES:
            return get.swaps(data, key)
    return pd.DataFrame()


def _claims(study: Study) -> Iterator[Claim]:
    if study.monet is not None and len(table := quick_swaps(study.data, study.groupby)):
        partners = table.drop_duplicates("sample")["partner"]
        # The page is made to be shared, so it names no sample.
        yield (
            f"{plural(len(partners), 'sample')} may have another's profile.",
            f"One omic does not fit the others, and in {partners.count():,} it fits another sample's. The "
            "workbook's sheet “Swaps” names them.",
        )


ANALYSIS = Analysis(title="Swaps", is_always_shown=True, claims=_claims)
