"""The removal of batches and covariates from the coordinates of each omic."""
