"""The core's messages stay as they are, followed by R's name for each Python name in them."""

from .names import EMBEDDINGS, FUNCTIONS, r_option

TERMS = {
    **{f"mm.{path}": f"{name}()" for name, path in FUNCTIONS.items()},
    **{key: name for name, key in EMBEDDINGS.items()},
    "obs": "colData",
    "obsm": "reducedDims",
    "obsp": "metadata",
    "varp": "metadata",
    "uns": "metadata",
    "rng": "seed",
    "n_folds": "nFolds",
    "layer": "assay",
    "layers": "assays",
    "var_names_make_unique": "make.unique() on the row names",
}
_WORD_BREAKS = str.maketrans(dict.fromkeys("()[]{},;:", " ") | {"=": "= "})


def with_r_names(message: str) -> str:
    found = {}
    for word in message.translate(_WORD_BREAKS).split():
        name = word.strip("`'=.")
        is_option = word.startswith("`") or word.endswith("=")
        found[name] = r_option(name) if is_option else TERMS.get(name, name)
    pairs = [f"{name} is {in_r}" for name, in_r in found.items() if name != in_r]
    return f"{message}\nIn R, {'; '.join(pairs)}." if pairs else message
