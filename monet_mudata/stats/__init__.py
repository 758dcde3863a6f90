"""Survival, clinical, marker, gene-set and stability statistics, on arrays and tables."""
