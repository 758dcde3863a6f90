"""A small assay for any groups: its features, its locked classifier, and its accuracy."""
