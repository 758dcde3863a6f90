"""Matrices aligned by sample name, and their fitted preprocessing."""
