"""The design that an analysis inherits from MONET's runs."""

from ..inputs.design import Design
from ..inputs.donors import DonorFinder, SampleKey
from ..inputs.reading import Data
from ..results import MonetResult, keys_of, slots


def inherited_design(data: Data, *groupings: str | None) -> Design:
    """That of the run which made one of these columns; or else the one that all runs share, if they do."""
    designs = {key: Design.from_params(data.uns[key].get("params", {})) for key in _runs(data)}
    designs |= {slots.nested_column(key): design for key, design in designs.items()}
    found = [designs[key] for key in groupings if key in designs][:1] or list(designs.values())
    return found[0] if found and all(design == found[0] for design in found) else Design()


def donor_finder(data: Data, sample_key: SampleKey, *groupings: str | None) -> DonorFinder:
    """Of the donors that are given, or else inherited, or else to be looked for."""
    donors = inherited_design(data, *groupings).donors if sample_key is None else sample_key
    return DonorFinder(data, donors, [key for key in _runs(data) if key in data.obs])


def _runs(data: Data) -> list[str]:
    return [key for key in keys_of(data, MonetResult) if slots.axis_of(data.uns[key]) == "obs"]
