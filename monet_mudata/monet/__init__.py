"""MONET from omics to modules: weighting, search and significance under one estimator."""
