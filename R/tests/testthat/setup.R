withr::local_seed(1, .local_envir = teardown_env())
withr::local_options(monetMuData.verbose = FALSE, .local_envir = teardown_env())
