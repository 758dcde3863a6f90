"""What regions are made of, and which border which."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._runtime.docs import documented
from ..inputs.places import SectionKey
from ..inputs.reading import Data
from ..omics.tissue import Tissue
from ..results.groupings import read_groups
from ..runs.layout import layout_of


@documented
def composition(data: Data, column: str, groupby: str = "monet") -> pd.DataFrame:
    """Each region's make-up by cell types, or by any other labels.

    Parameters
    ----------
    column
        The column of ``obs`` that holds the types.

    Returns
    -------
    pandas.DataFrame
        A row for each ``group`` and ``type``: the ``count`` of samples, their ``share`` of the group's
        labelled samples, and the ``enrichment``, which is that over the type's share in all groups.
    """
    counts = pd.crosstab(read_groups(data, groupby).array, read_groups(data, column).array)
    shares = counts.div(counts.sum(axis=1), axis=0)
    parts = {"count": counts, "share": shares, "enrichment": shares / (counts.sum() / counts.sum().sum())}
    return pd.DataFrame({name: part.stack() for name, part in parts.items()}).reset_index(
        names=["group", "type"]
    )


@documented
def borders(
    data: Data,
    groupby: str = "monet",
    *,
    spatial_key: str | Sequence[str] | None = None,
    section_key: SectionKey = None,
) -> pd.DataFrame:
    """Which regions border which.

    Parameters
    ----------
    spatial_key, section_key
        As in :func:`monet_mudata.tl.monet`. By default those of the run, or else ``"spatial"``.

    Returns
    -------
    pandas.DataFrame
        A row for each ``group`` and each ``neighbor`` that it touches: the ``links`` between adjacent
        samples of the two, their ``share`` of the group's border, and in how many ``sections`` they meet.
    """
    groups = read_groups(data, groupby)
    codes, names = groups.cat.codes.to_numpy(), groups.cat.categories
    places = layout_of(data, groupby, spatial_key, section_key).places(data, codes >= 0)
    links = np.array(Tissue.of(places).links.nonzero())
    one, other = links[:, codes[links[0]] != codes[links[1]]]
    found = pd.Series(places[one, 0]).groupby([codes[one], codes[other]]).agg(["size", "nunique"])
    group, neighbor = (names[found.index.get_level_values(side)] for side in (0, 1))
    table = pd.DataFrame({"group": group, "neighbor": neighbor, "links": found["size"].to_numpy()})
    table["share"] = table["links"] / table.groupby("group")["links"].transform("sum")
    return table.assign(sections=found["nunique"].to_numpy())
