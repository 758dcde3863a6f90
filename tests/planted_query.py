"""A reference of four known types, and queries that are changed in known ways."""

import numpy as np
import pandas as pd
from planted_groups import as_mudata

import monet_mudata as mm

WIDTH = 200
_RNG = np.random.default_rng(0)
LEVELS = _RNG.uniform(5, 9, WIDTH)
MEANS = _RNG.normal(scale=0.7, size=(5, WIDTH))  # the last is in no reference
FACTORS = _RNG.normal(scale=0.3, size=(3, WIDTH))
MIXED = np.arange(120) % 4


def expression(codes, seed=1, strength=1.0):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(len(codes), 3)) @ FACTORS + rng.normal(size=(len(codes), WIDTH))
    return LEVELS + strength * MEANS[codes] + noise


def other_platform(values, seed=2):
    rng = np.random.default_rng(seed)
    return values * rng.uniform(0.5, 1, WIDTH) + rng.normal(3, 1, WIDTH)


def names_of(codes):
    return [f"type{code}" for code in codes]


def labelled(codes, **omics):
    mdata = as_mudata(**omics)
    mdata.obs["type"] = pd.Categorical(names_of(codes))
    return mdata


def fitted_reference(strength=1.0):
    """Module k + 1 is type k."""
    codes = np.repeat(range(4), [110, 80, 60, 50])
    reference = labelled(codes, rna=expression(codes, 0, strength))
    mm.tl.monet(reference)
    return reference


def classified(values, reference, **options):
    query = as_mudata(rna=values)
    mm.tl.classify(query, reference, key_added="call", **options)
    return query


def share_right(query, codes):
    return np.mean(query.obs["call"].astype(object).to_numpy() == np.array(names_of(codes), dtype=object))
