"""What markers, abundance and gene sets share: the study's design, as the rows and terms of their tests."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.memory import require_memory
from .._runtime.messages import examples, logger
from ..inputs.columns import as_labels, as_numbers
from ..inputs.design import Columns, omic_column
from ..inputs.donors import SampleKey, is_finer, read_donors
from ..inputs.reading import Data, has_column, modalities
from ..omics.matrix import Omic
from ..results.slots import text
from ..runs.design import donor_finder, inherited_design
from ..stats.design import Contrast, Layout, NothingToTest, as_term, has_terms
from ..stats.linear import FEWEST_VALUES, Estimates, linear_test, linear_tests
from ..stats.markers import mirrored
from ..stats.pseudobulk import arrange, donor_test, merge_rows
from ..stats.sums import group_sums

BYTES_A_SUM = 64.0  # four sums, and the copies made in adding to them
MOST_VALUES_A_DONOR = 20


class Comparison:
    """Of each level of `tested` with the `reference`, or else the rest; or of its numbers, as a trend.

    The design is that of the run which made one of the `groupings`, but for the options that are given.
    """

    def __init__(
        self,
        data: Data,
        tested: pd.Series,
        groupings: Sequence[str | None],
        *,
        reference: str | None = None,
        sample_key: SampleKey = None,
        batch_key: Columns = None,
        covariates: Columns = None,
    ) -> None:
        self.data, self.tested, self.is_trend = data, tested, tested.dtype == float
        self.names = pd.Index([tested.name]) if self.is_trend else tested.cat.categories
        self.reference = None if reference is None else str(reference)
        if self.reference is not None and self.reference not in self.names:
            raise ValueError(f"The reference {self.reference!r} is not among {examples(self.names, 20)}.")
        omics, inherited = list(modalities(data)), inherited_design(data, *groupings)
        given = replace(inherited, batches={}, covariates={}, protected={})
        self.given = given.overridden(data, omics, batch_key=batch_key, covariates=covariates)
        self.inherited = replace(
            inherited,
            batches=inherited.batches if batch_key is None else {},
            covariates=inherited.covariates if covariates is None else {},
        )
        finder = donor_finder(data, sample_key, *groupings)
        # What is tested beside a grouping is a condition, even if each donor had several.
        self.donors = finder.donors_for(tested, may_vary=groupings[-1] not in (None, tested.name))
        # Batches that each hold one condition cannot be adjusted for, but they are its replicates.
        for name in self.inherited.removed() if sample_key is None and inherited.donors is not False else ():
            if has_column(data, name) and any(name in each for each in self.inherited.batches.values()):
                batches = read_donors(data, name)
                n_units = len(self.donors.names) if self.donors else data.n_obs
                if 2 * FEWEST_VALUES <= len(batches.names) < n_units and is_finer(batches, tested):
                    logger.info(
                        f"{tested.name!r} is constant within the run's batches, so {name!r} is the unit."
                    )
                    self.donors = batches
        if self.is_trend and self.donors and self.donors.distinct(tested).max() > MOST_VALUES_A_DONOR:
            raise ValueError(
                f"{tested.name!r} varies from row to row within the donors of {self.donors.column!r}, so it "
                "is no condition of theirs. Cut it into groups."
            )
        self.sample_key = self.donors.column if self.donors else sample_key
        self.terms: dict[str, None] = {}  # those that were fitted
        self.pairings, self.untested = set[str](), defaultdict[str, list[str]](list)
        self._dropped, self._seen, self._counted, self._n_lacking = set[str](), set[int](), set[int](), 0

    def layout(
        self, omic: Omic | None = None, at: np.ndarray | slice = slice(None)
    ) -> tuple[Layout, np.ndarray]:
        """Of an omic whose rows are `at` in `obs`, or of all rows; and which rows have all that it needs."""
        tested, name = self.tested.iloc[at], None if omic is None else omic.name
        donors = self.donors.codes[at] if self.donors else None
        is_known, terms = tested.notna().to_numpy(), {}
        for design in (self.inherited, self.given):
            for column in design.removed(name):
                owner = name or next(each for each in modalities(self.data) if column in design.removed(each))
                values = omic_column(self.data, owner, column, tested.index)
                read = as_labels if column in design.batches.get(owner, ()) else as_numbers
                terms[column] = as_term(read(values))
        is_complete = has_terms(terms, is_known & (donors is None or donors >= 0))
        self._n_lacking = max(self._n_lacking, int((is_known & ~is_complete).sum()))
        values = tested.to_numpy() if self.is_trend else tested.cat.codes.to_numpy(int)
        return Layout(values, terms, donors, frozenset(terms) - set(self.given.removed(name))), is_complete

    @np.errstate(all="ignore")
    def tests(
        self, omic: Omic, layout: Layout, rows: np.ndarray, are_counts: bool, where: str = ""
    ) -> dict[int, Estimates]:
        """By group, from these rows of the omic. Those that cannot be tested are noted in `untested`."""
        present = np.unique(layout.codes[rows]).tolist()
        others = present if self.reference is None else [self.names.get_loc(self.reference)]
        contrasts = [
            Contrast(group, [other for other in others if other != group])
            for group in present
            if self.names[group] != self.reference
        ]
        is_mirrored = len(present) == len(contrasts) == 2
        contrasts, found = contrasts[is_mirrored:], {}
        if not (contrasts and (self.is_trend or set(contrasts[0].rest) & set(present))):
            self.untested["There is nothing to compare with."] += [
                f"{name}{where}" for name in self.names[present]
            ]
            return {}
        if layout.donors is not None:
            test_one = self._between_donors(omic, layout[rows], rows, are_counts)
        else:
            test_one = partial(self._between_rows, omic, layout[rows], rows)
            # All share one pass, unless terms must be fitted without the groups that are on neither side.
            if len(contrasts) > 1 and not (self.reference and layout.terms):
                with suppress(NothingToTest):
                    tests = linear_tests(
                        omic.blocks(rows), self._noted(layout[rows].estimable(), layout), contrasts
                    )
                    found = {
                        each.group: test
                        for each, test in zip(contrasts, tests, strict=True)
                        if _has_any(test)
                    }
        for contrast in (each for each in contrasts if each.group not in found):
            try:
                if not _has_any(test := test_one(contrast)):
                    raise NothingToTest(f"No feature varies and has {FEWEST_VALUES} values on each side.")
                found[contrast.group] = test
            except NothingToTest as error:
                self.untested[str(error)].append(f"{self.names[contrast.group]}{where}")
        return {present[0]: mirrored(found[present[1]])} | found if is_mirrored and found else found

    def _between_rows(self, omic: Omic, layout: Layout, rows: np.ndarray, contrast: Contrast) -> Estimates:
        used, sides = layout.sides(contrast)
        if len(used) < 2 * FEWEST_VALUES or (
            contrast.rest and np.bincount(sides.tested).min() < FEWEST_VALUES
        ):
            raise NothingToTest(f"That takes {FEWEST_VALUES} values on each side.")
        return linear_test(omic.blocks(rows[used]), self._noted(sides.estimable(), layout))

    def _between_donors(
        self, omic: Omic, layout: Layout, rows: np.ndarray, are_counts: bool
    ) -> Callable[[Contrast], Estimates]:
        codes, units, sizes = merge_rows(layout)
        what = f"Summing {omic.name!r} over {len(sizes):,} sets of rows"
        require_memory(BYTES_A_SUM * len(sizes) * len(omic.features), what, "Test fewer groups or features.")
        sums = group_sums(omic.blocks(rows), codes, len(sizes))
        self._seen.update(() if units.donors is None else units.donors)

        def test(contrast: Contrast) -> Estimates:
            members, fitted, donors = arrange(units, sizes, contrast)
            self._counted.update(donors)
            self.pairings.add("unpaired" if fitted.donors is None else "paired")
            return donor_test(sums.merged(members), self._noted(fitted, layout), are_counts)

        return test

    def _noted(self, fitted: Layout, whole: Layout) -> Layout:
        self.terms |= dict.fromkeys(fitted.terms)
        self._dropped |= whole.terms.keys() - fitted.terms.keys()
        return fitted

    def conclude(self, has_tests: bool) -> dict[str, Any]:
        """Log the design that was used, or raise why there was none. Returns it as a result's params."""
        unit = f"the donors of {self.donors.column!r}" if self.donors else "rows"
        faults = " ".join(
            f"Not tested between {unit}: {examples(dict.fromkeys(names), 5)} of {self.tested.name!r}. {why}"
            for why, names in self.untested.items()
        )
        if not has_tests:
            raise NothingToTest(faults or f"No row has both {self.tested.name!r} and the design's columns.")
        pairing = " or ".join(sorted(self.pairings))
        said = f"Design: {self.tested.name!r}{' as a trend' * self.is_trend} between {unit}"
        said += f" ({len(self._counted):,}, {pairing})" * bool(pairing)
        said += f", adjusted for {examples(self.terms, 10)}." if self.terms else ", with no other term."
        if self._dropped:
            said += f" Dropped where it cannot be fitted: the run's {examples(sorted(self._dropped), 10)}."
        if self._n_lacking:
            said += f" Left out for lack of a donor or a term: {self._n_lacking:,} rows."
        if self.donors and (left_out := sorted(self._seen - self._counted)):
            said += f" Left out of every test: the donors {examples(self.donors.names[left_out], 10)}."
        # What is confounded with a term cannot be told from it, unless that term holds the units.
        (logger.warning if self._dropped - {self.sample_key} else logger.info)(said)
        if faults:
            logger.warning(faults)
        params: dict[str, Any] = {
            "reference": self.reference,
            "pairing": pairing or None,
            "sample_key": self.sample_key,
        }
        for role, option in (("batches", "batch_key"), ("covariates", "covariates")):
            fitted = getattr(self.inherited, role), getattr(self.given, role)
            params[option] = {
                omic: text(name for each in fitted for name in each.get(omic, ()) if name in self.terms)
                for omic in modalities(self.data)
            }
        return params


def _has_any(test: Estimates) -> bool:
    return not np.isnan(test["statistic"]).all()
