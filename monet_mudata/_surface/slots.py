"""The names of MONET's slots, and the version of everything stored in `uns`."""

FORMAT_VERSION = 1
VERSION = "format_version"
METHOD = "method"  # which function made a result, such as "monet"
WRITTEN = "slots"  # the annotation columns and arrays that a result owns

PARAMS = "params"
MODEL = "model"
COVERAGE = "coverage"
SCORES = "scores"
MODULES = "modules"
OBJECTIVE = "objective"
ROUTES = "routes"  # in a model: how new values reach each embedding that the user computed

PRECOMPUTED_WEIGHTS = "monet_weights"


def score_column(key: str, omic: str | None = None) -> str:
    return f"{key}_score" if omic is None else f"{key}_score_{omic}"


def score_matrix(key: str, omic: str | None = None) -> str:
    return f"{key}_scores" if omic is None else f"{key}_scores_{omic}"


def colors(key: str) -> str:
    """Where scanpy keeps the colours of a categorical column."""
    return f"{key}_colors"
