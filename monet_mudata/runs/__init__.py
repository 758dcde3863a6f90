"""A stored result put to work again: its design, its matrices, its estimator, and its use as a reference."""
