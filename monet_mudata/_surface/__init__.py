"""What `pp`, `tl`, `pl` and `get` share: reading omics and columns out of a MuData."""
