"""What the R package monetMuData calls: R's values in, the public functions, R's values out."""

# Raised, here and in R/R/core.R, whenever the two sides stop understanding each other's messages.
PROTOCOL = 3
