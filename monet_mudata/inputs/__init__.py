"""A MuData as arrays: its matrices and columns, the study's design, and every guess from a name."""
