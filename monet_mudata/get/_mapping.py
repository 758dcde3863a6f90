"""What `classify` found out about a query, and panels, as tables."""

from typing import Literal

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.options import one_of
from ..inputs.reading import Data, entry
from ..results import slots
from ..stats.cox import cox_model

RATIO = ["hazard_ratio", "low", "high", "p_value"]


@documented
def unknowns(data: Data, key: str = "monet") -> pd.DataFrame:
    """One row for each sample that got no call, and why.

    Parameters
    ----------
    data
        A query with a result of :func:`monet_mudata.tl.classify`.

    Returns
    -------
    pandas.DataFrame
        Indexed by sample. The ``reason`` is ``"new"`` (unlike every group), ``"between"`` (like a mixture of
        the ``nearest`` group and the ``second``, or held by neither) or ``"not measured"``. For a new sample,
        ``omic`` is the one in which it fits the nearest group least.
    """
    result = _read(data, key)
    reasons = entry(data.obs, slots.unknown_column(key), "obs table")
    rows = np.flatnonzero(reasons.notna() & entry(data.obs, key, "obs table").isna())
    places = np.full((len(rows), 3), -1) if result.nearest is None else result.nearest[rows]
    groups = np.array([*result.grouping.labels.values(), None], dtype=object)
    omics = np.array([*([] if result.omics is None else result.omics), None], dtype=object)
    reasons = reasons.iloc[rows].astype(object)
    table = {
        "reason": reasons,
        "nearest": groups[places[:, 0]],
        "second": groups[np.where(reasons == "between", places[:, 1], -1)],
        "omic": omics[np.where(reasons == "new", places[:, 2], -1)],
    }
    return pd.DataFrame(table).rename_axis("sample")


@documented
def replication(
    data: Data, key: str = "monet", *, of: Literal["markers", "survival"] = "markers"
) -> pd.DataFrame:
    """Whether what marks the groups in the reference also marks them in the query.

    Samples that are in the reference too are left out.

    Parameters
    ----------
    data
        A query with a result of :func:`monet_mudata.tl.classify`.
    of
        ``"markers"``, or ``"survival"`` if :func:`monet_mudata.tl.survival` was run on the reference before
        the query was classified, and on the query since.

    Returns
    -------
    pandas.DataFrame
        For markers, a row a group and omic. The ``p_value`` is small if its strongest markers vary together
        more than they do within the reference's groups. It is the test; the share that differ in the
        ``same_direction`` and their ``relative_effect``, 1 if as large as in the reference, describe them.
        For survival, one row: the ``hazard_ratio`` in the query for a doubling of a group's hazard in the
        reference, which is 2 if that replicates in full and 1 if not at all, its interval and ``p_value``.
        There is no row unless two groups with different hazards have follow-up in the query.
    """
    one_of(of, "of", ("markers", "survival"))
    result = _read(data, key)
    if of == "markers":
        assert result.markers is not None
        return result.markers.assign(p_value=result.markers.get("p_value", np.nan))  # not in format 2
    if result.risks is None:
        raise ValueError(
            "The reference had no survival of these groups. Run mm.tl.survival on it, and classify again."
        )
    follow_up = results.read(data, results.Survival.key_for(key), results.Survival).follow_up
    members = result.grouping.members
    assert follow_up is not None
    assert members is not None
    risks = np.log2(np.append(result.risks, np.nan)[members.cat.codes])
    used = ~np.isnan(risks) & ~np.isnan(follow_up).any(axis=1)
    used &= True if result.shared is None else result.shared[:, 0] != 1
    times, events = follow_up[used].T
    if len(np.unique(risks[used])) < 2:
        return pd.DataFrame(columns=[*RATIO, "n_samples", "n_events"], dtype=float)
    terms = cox_model(times, events, pd.DataFrame({"risk": risks[used]}))[0]
    return terms[RATIO].assign(n_samples=len(times), n_events=int(events.sum()))


@documented
def panel(
    data: Data, key: str = "panel", *, of: Literal["features", "accuracy"] = "features"
) -> pd.DataFrame:
    """The features of a panel, or its cross-validated accuracy at each size.

    Parameters
    ----------
    data
        An object with a result of :func:`monet_mudata.tl.panel`.
    of
        ``"features"`` or ``"accuracy"``.

    Returns
    -------
    pandas.DataFrame
        A row for each ``omic`` and ``feature``, the strongest first, with the ``group`` on which it has most
        ``weight``: the change in log odds for one standard deviation. Or a row for each ``n_features``: the
        ``accuracy``, in which no call counts as wrong, its ``standard_error``, the groups' mean as
        ``balanced_accuracy``, and the share that is ``called``.
    """
    one_of(of, "of", ("features", "accuracy"))
    result = results.read(data, key, results.Panel)
    return (result.chosen if of == "features" else result.accuracy).copy()


def _read(data: Data, key: str) -> results.Classification:
    result = results.read(data, key, results.Classification)
    if result.adaptation is None:
        raise ValueError(
            f"uns[{key!r}] is from an earlier release, which kept no reasons. Run mm.tl.classify again."
        )
    return result
