"""An omic becomes a signed graph: one file a scheme, and the parts that schemes share."""
