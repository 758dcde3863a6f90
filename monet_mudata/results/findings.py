"""The records of the analyses of a grouping."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from .record import Record
from .staleness import StaleResult, relabel

GROUP = ["group"]


class Survival(Record):
    """Curves and medians give away single patients' times, so they are derived from `follow_up`."""

    METHOD = "survival"
    PER_SAMPLE = ("follow_up",)
    NAMED: ClassVar = {"groups": GROUP, "curves": GROUP, "pairs": ["group", "versus"], "interaction": GROUP}

    overall: pd.DataFrame
    groups: pd.DataFrame
    cox: pd.DataFrame
    pairs: pd.DataFrame | None = None  # this and the next are not in format 1
    proportional_hazards: pd.DataFrame | None = None
    interaction: pd.DataFrame | None = None
    follow_up: np.ndarray | None = None  # each sample's time and event, NaN if it was left out
    curves: pd.DataFrame | None = None  # from format 1, if the samples' own times could not be recovered

    def renamed(self, names: Mapping[str, str]) -> Self:
        cox = self.cox.astype({"level": object, "reference": object})
        for column in ("level", "reference"):
            cox[column] = cox[column].mask(cox["variable"] == self.groupby, relabel(cox[column], names))
        return replace(super().renamed(names), cox=cox)

    def require_groups(self) -> None:
        if self.params.get("continuous"):
            raise ValueError(f"{self.groupby!r} was tested as a score, which has no groups. See mm.get.cox.")

    def kaplan_meier(self) -> pd.DataFrame:
        """The curves of the samples that are still there."""
        from ..stats.survival import curves_by_group  # only now, as it loads numba

        if self.curves is not None:
            return self.curves.copy()
        table = self.samples()
        return curves_by_group(table["time"].to_numpy(), table["event"].to_numpy(), table["group"].array)

    def samples(self) -> pd.DataFrame:
        """The group, time and event of each tested sample that is still there."""
        self.require_groups()
        if self.follow_up is None or self.grouping.members is None:
            raise StaleResult("The samples' follow-up is not in obsm. Run mm.tl.survival again.")
        table = self.grouping.members.to_frame("group")
        table[["time", "event"]] = self.follow_up
        return table.dropna().astype({"event": int})

    def by_group(self) -> pd.DataFrame:
        """`groups` with each median, which is missing if some of the group's samples are gone."""
        from ..stats.survival import median_survival

        table = self.groups.copy()
        if "median" not in table:
            curves, sizes = self.kaplan_meier().groupby("group"), table.set_index("group")["n"]
            medians = {n: median_survival(curve) for n, curve in curves if curve["at_risk"].max() == sizes[n]}
            table.insert(4, "median", [medians.get(name, np.nan) for name in table["group"]])
        return table


class Clinical(Record):
    METHOD = "clinical"
    NAMED: ClassVar = {"groups": GROUP, "characteristics": GROUP}

    overall: pd.DataFrame
    groups: pd.DataFrame
    characteristics: pd.DataFrame | None = None  # not in format 1


class Compared(Record):
    """Tests under a design."""

    NAMED: ClassVar = {"table": GROUP}

    table: pd.DataFrame

    @property
    def design(self) -> dict[str, Any]:
        """The options that give the design again."""
        return {option: self.params.get(option) for option in ("batch_key", "covariates", "sample_key")}


class Abundance(Compared):
    METHOD = "abundance"


class Markers(Compared):
    METHOD = "markers"

    def renamed(self, names: Mapping[str, str]) -> Self:
        params = dict(self.params)
        if "reference" in params:
            params["reference"] = names.get(params["reference"], params["reference"])
        return replace(super().renamed(names), params=params)


class Enrichment(Compared):
    METHOD = "enrichment"


class Experiment(Record):
    """Reruns of MONET with a stored run's options."""

    REPEATS_RUN = True

    table: pd.DataFrame


class Stability(Experiment):
    METHOD = "stability"
    WRITES_COLUMN = True
    NAMED: ClassVar = {"table": GROUP, "groups": GROUP}

    groups: pd.DataFrame
    resamples: pd.DataFrame


class CrossValidation(Experiment):
    METHOD = "cross_validate"


class OmicDropping(Experiment):
    METHOD = "drop_omics"
