"""What `pp`, `tl`, `pl` and `get` share: reading omics out of a MuData and storing results in it."""
