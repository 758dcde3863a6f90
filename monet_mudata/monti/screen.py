"""Which attributes of the samples are worth classifying."""

import numpy as np
import pandas as pd


def large_groups(groups: pd.Categorical, usable: np.ndarray, min_size: int) -> pd.Categorical:
    """The labels of the usable samples, less the groups that have too few of them."""
    labels = pd.Series(groups).where(usable)
    sizes = labels.value_counts(sort=False)
    return pd.Categorical(labels.cat.set_categories(list(sizes.index[sizes >= min_size])))


def unfit_reason(
    groups: pd.Categorical, large: pd.Categorical, min_size: int, max_groups: float, max_share: float
) -> str | None:
    """Why an attribute cannot be screened, given all its groups and its large ones."""
    sizes = large.value_counts()
    if len(sizes) < 2:
        return f"fewer than two groups of {min_size} samples"
    if sizes.sum() < groups.notna().sum() / 2 and len(groups.categories) > 2 * len(sizes):
        return "mostly rare values, as a measurement has"
    if len(sizes) > max_groups:
        return f"{len(sizes)} groups"
    if sizes.max() > max_share * sizes.sum():
        return f"{sizes.max() / sizes.sum():.0%} of its samples in one group"
    return None
