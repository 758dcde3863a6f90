"""Models of given groups, their calibration and folds, and the test of a split, for all who need them."""
