"""Signed graphs become modules."""
