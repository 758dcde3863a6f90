"""What the log says about an omic's values: each thing once, however many resamples are drawn from it."""

import numpy as np

from .._runtime.messages import examples, logger
from .gaps import GapRules
from .matrix import Omic


def name_outliers(omic: Omic, rows: np.ndarray) -> None:
    if names := [name for name in omic.samples[np.sort(rows)] if _is_news(omic, ("outlier", name))]:
        logger.warning(
            "%s: the values of %s are far from all others, and say nothing about any group. "
            "Look for a code such as -999, or another scale.",
            omic.name,
            examples(names, 10),
        )


def describe_gap_rules(omic: Omic, features: np.ndarray, rules: GapRules) -> None:
    if len(rules.ignored) and _is_news(omic, "ignored"):
        logger.info(
            "%s: left out, as they are no genes: %s.", omic.name, examples(features[rules.ignored], 5)
        )
    if rules.zeros_are_missing and _is_news(omic, "zeros"):
        logger.info("%s: no measured value comes near zero, so zeros count as missing.", omic.name)
    if rules.zero_filled.size and _is_news(omic, "join"):
        logger.warning(
            "%s: a set of samples is exactly zero in %s, as after an outer join. These count as missing.",
            omic.name,
            examples(features[rules.zero_filled.any(axis=0)]),
        )


def _is_news(omic: Omic, topic: object) -> bool:
    if omic.logged is None or topic in omic.logged:
        return False
    omic.logged.add(topic)
    return True
