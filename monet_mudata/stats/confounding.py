"""How far each group is merely some levels of another variable."""

import numpy as np
import pandas as pd
from scipy import special

N_BINS = 5
MOST_LEVELS_NAMED = 3
LEVEL = 0.001
# A group follows a variable if this share of it lies in some levels, and the rest's share is this much lower.
WITHIN = 0.9
EXCESS = 0.3
WHOLLY = 0.99
EXCESS_FOR_MEASUREMENTS = 0.75  # real cell types differ in depth too

COLUMNS = ["module", "levels", "in_module", "in_rest", "p_value", "follows"]


def confounding(values: pd.Series, labels: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """A row a group, for a categorical or for floats, which are cut into fifths. `labels` index `names`.

    Beside `COLUMNS`, `is_cut_off` says that the group's levels have no group in common with the other levels.
    """
    is_measurement = not isinstance(values.dtype, pd.CategoricalDtype)
    codes, levels = _binned(values.to_numpy(dtype=float)) if is_measurement else _coded(values)
    known = (codes >= 0) & (labels >= 0)
    cells = np.bincount(labels[known] * len(levels) + codes[known], minlength=len(names) * len(levels))
    counts = cells.reshape(len(names), len(levels))
    totals, rows = counts.sum(axis=0), []
    for name, inside in zip(names, counts, strict=True):
        n_inside, n = inside.sum(), totals.sum()
        if not 0 < n_inside < n or np.count_nonzero(totals) < 2:
            continue
        own, rest, expected = inside / n_inside, (totals - inside) / (n - n_inside), totals * n_inside / n
        enriched = np.flatnonzero(own > rest)
        statistic = ((inside - expected) ** 2 / np.maximum(expected, 1e-12)).sum() * n / (n - n_inside)
        p_value = special.chdtrc(np.count_nonzero(totals) - 1, statistic)
        share, others = own[enriched].sum(), rest[enriched].sum()
        excess = EXCESS_FOR_MEASUREMENTS if is_measurement else EXCESS
        # A member counts if its level is commoner in the group without it, or any few would follow donors.
        held_out = own[inside - 1 > rest * (n_inside - 1)].sum()
        follows = held_out >= WITHIN and share - others >= excess and p_value <= LEVEL / len(names)
        named = [levels[at] for at in enriched[np.argsort(-own[enriched], kind="stable")]]
        more = f" and {len(named) - MOST_LEVELS_NAMED} more" * (len(named) > MOST_LEVELS_NAMED)
        there = counts[:, enriched].sum(axis=1)
        is_cut_off = there[there >= WHOLLY * counts.sum(axis=1)].sum() >= WHOLLY * there.sum()
        text = ", ".join(named[:MOST_LEVELS_NAMED]) + more
        rows.append((name, text, share, others, p_value, follows, is_cut_off))
    return pd.DataFrame(rows, columns=[*COLUMNS, "is_cut_off"])


def _coded(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    return values.cat.codes.to_numpy(dtype=int), list(map(str, values.cat.categories))


def _binned(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    known = np.isfinite(values)
    if not known.any():
        return np.full(len(values), -1), []
    edges = np.unique(np.quantile(values[known], np.arange(1, N_BINS) / N_BINS))
    levels = [f"up to {edge:.3g}" for edge in edges] + [f"over {edges[-1]:.3g}"]
    return np.where(known, edges.searchsorted(values), -1), levels
