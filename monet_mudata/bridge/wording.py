"""The core's messages in R's terms."""

import re

from .names import FUNCTIONS, r_embedding, r_option

R_FUNCTIONS = {f"mm.{path}": f"{name}()" for name, path in FUNCTIONS.items()}
QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*")"""

# One pass in this order. Quoted text is the user's own, and stays unless a pattern spans it.
PHRASES = {
    r"mm\.[a-z_.]*[a-z]": lambda text: R_FUNCTIONS.get(text, text),
    rf"\buns\[{QUOTED}\]": lambda text: f"metadata(x)[[{text[4:-1]}]]",
    rf"\bobs\[{QUOTED}\]": lambda text: f"colData(x)[[{text[4:-1]}]]",
    rf"\bobsm\[{QUOTED}\]": lambda text: f"the reducedDim {r_embedding(text[6:-2])!r}",
    rf"\buse_rep=\{{{QUOTED}: {QUOTED}\}}": lambda text: (
        f"dimred=c({in_r_terms(text[9:-1]).replace(': ', '=', 1)})"
    ),
    r"\baxis='var'": lambda _: "axis='features'",
    r"'X_(?:pca|lsi|umap|tsne)'|\bX_(?:pca|lsi)\b": lambda text: repr(r_embedding(text.strip("'"))),
    QUOTED: lambda text: text,
    r"`[a-z_]+`": lambda text: f"`{r_option(text[1:-1])}`",
    r"\b[a-z_]+(?==)|\b(?:n_folds|rng)\b": r_option,
    r"\bobs(?: table)?\b": lambda _: "colData",
    r"\bvar table\b": lambda _: "rowData",
    r"\bobsm\b": lambda _: "reducedDims",
    r"\b(?:obs|var)p\b": lambda _: "metadata",
    r"\b(?:a )?layer\b": lambda text: "an assay" if text.startswith("a ") else "assay",
    r"\blayers\b": lambda _: "assays",
    r"\bits var_names_make_unique\(\)": lambda _: "make.unique() on its row names",
    r"\b(?:True|False)\b": str.upper,
    r"(?:(?<==)|(?<=\bor )|(?<=\bnot ))None\b": lambda _: "NULL",
    r"(?<=; )X\b": lambda _: "first assay",
}
_PATTERN = re.compile("|".join(f"({pattern})" for pattern in PHRASES))
_REPLACEMENTS = list(PHRASES.values())


def in_r_terms(message: str) -> str:
    return _PATTERN.sub(lambda found: _REPLACEMENTS[(found.lastindex or 0) - 1](found[0]), message)
