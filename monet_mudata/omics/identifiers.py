"""Features matched by identifier, as people have them: for queries, gene sets and gene maps alike."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger

VERSIONED = r"^(ens[a-z]*\d+|[nx][mrp]_\d+)\.\d+$"  # Ensembl and RefSeq; "AL627309.1" is a whole symbol


def identifier_columns(var: pd.DataFrame) -> pd.DataFrame:
    """The columns of text that tell most features apart, such as symbols beside Ensembl IDs."""
    text = var.select_dtypes(exclude=["number", "bool"])
    return text.loc[:, text.nunique() > len(var) / 2].astype(object).fillna("").astype(str)


def respelt(var: pd.DataFrame, like: Iterable[str] | pd.DataFrame, what: str) -> pd.Index:
    """The names of the features of `var`, each spelt as in `like` if it is there. `what` is for messages.

    Beside the names, the identifier columns of `var` are tried, and of `like` if that is a `var` too. Letter
    case, versions and separators do not count. A feature that could be either of two keeps its name.
    """
    other = like if isinstance(like, pd.DataFrame) else pd.DataFrame(index=pd.Index(like))
    other = other[~other.index.duplicated()]
    names, wanted = (pd.Index(each.index.astype(str), dtype=object) for each in (var, other))
    is_free, is_open = ~names.isin(wanted), ~wanted.isin(names)
    if not (is_free.any() and is_open.any()):
        return names
    routes = {
        (own, theirs): _unique_matches(keys[is_free], targets[is_open])
        for (own, keys), (theirs, targets) in product(_spellings(var), _spellings(other))
    }
    best = max(routes, key=lambda route: np.count_nonzero(routes[route] >= 0))
    is_found = (places := routes[best]) >= 0
    for route, rival in routes.items():
        if (
            np.count_nonzero(is_found & (rival >= 0) & (rival != places))
            > max(is_found.sum(), (~is_free).sum()) / 2
        ):
            raise ValueError(
                f"{what}: the features match in two ways that disagree, by {' and '.join(best)}, and by "
                f"{' and '.join(route)}. Name the features by the right identifiers, and drop the others."
            )
    found, changed = names.to_numpy(copy=True), np.flatnonzero(is_free)[is_found]
    found[changed] = wanted[is_open][places[is_found]]
    if len(changed):
        first = f"{names[changed[0]]!r} is {found[changed[0]]!r}"
        logger.info(f"{what}: {len(changed):,} features were matched by {best[0]} ({first}).")
    if len(unclear := names[is_free][places == -2]):
        logger.info(f"{what}: {len(unclear):,} features are ambiguous, and not matched: {examples(unclear)}.")
    return pd.Index(found, dtype=object)


def _spellings(var: pd.DataFrame) -> list[tuple[str, pd.Index]]:
    """Each way in which the features are named, in one standard spelling."""
    found = {"their names": var.index} | {
        f"var[{name!r}]": ids for name, ids in identifier_columns(var).items()
    }
    plain = (pd.Index(ids).astype(str).str.strip().str.lower() for ids in found.values())
    plain = (ids.str.replace(VERSIONED, r"\1", regex=True) for ids in plain)
    return list(zip(found, (ids.str.replace(r"[:_. ]", "-", regex=True) for ids in plain), strict=True))


def _unique_matches(keys: pd.Index, targets: pd.Index) -> np.ndarray:
    """Each key's place among the targets; -1 if it has none, and -2 if either side has it twice."""
    is_single = ~targets.duplicated(keep=False)
    places = np.append(np.flatnonzero(is_single), -2)[targets[is_single].get_indexer(keys)]
    return np.where(keys.isin(targets) & (keys != ""), np.where(keys.duplicated(keep=False), -2, places), -1)
