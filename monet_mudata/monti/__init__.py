"""MONTI on arrays: the gene tensor, its decomposition, feature genes and the classifier."""
