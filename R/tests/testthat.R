library(testthat)
library(monetMuData)

test_check("monetMuData")
