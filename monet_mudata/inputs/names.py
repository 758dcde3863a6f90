"""Every guess from a name: what a column, an embedding, a layer or an omic is taken to hold.

Whoever acts on a guess says so in the log.
"""

import re

# "sample_type" and "mouse_genotype" describe a sample or a mouse, and do not name one.
_IDENTIFIER = r"( ?(id|uuid|name|barcode|code|number|no))?"
_INDIVIDUALS = "donor|patient|subject|individual|participant|mouse|animal|embryo"
_DONORS = f"{_INDIVIDUALS}|(bio)?sample|specimen"
_UNITS = (
    "plate|lane|run|library|pool|chip|slide|flow ?cell|protocol|platform|chemistry"
    "|site|cent(er|re)|hospital|study|data ?set"
)
_QUALIFIERS = "((orig|seq|sequencing|tissue|source|collection) )*"
_CONTROLS = "hto|hash(tag|ing)?|cmo|multiplexing capture|sirv|spike ?in"
_METHODS = "harmony|scanvi|scvi|totalvi|multivi|peakvi|scanorama|(fast)?mnn|corrected|integrated"

# Each is matched against the whole of a name's `words`.
PATTERNS: dict[str, str] = {
    "donor": rf"({_DONORS}){_IDENTIFIER}|case ?id|orig ident|pid|ind",
    # Those of the donors' names that cannot mean one of a donor's several samples, or a pool of donors.
    "individual": rf"({_INDIVIDUALS}){_IDENTIFIER}|case ?id|pid|ind",
    "clusters": ".*(leiden|louvain|cluster|kmeans|snn res).*",
    "batch": rf"(.* )?batch([ \d].*)?|{_QUALIFIERS}(({_UNITS}) ?)+{_IDENTIFIER}( ?\d+)?",
    # Measures of quality. A high value of the first kind marks a damaged cell or sample.
    "damage": r".*(mito(?!s|t)|\bmt\b|dissociation|debris).*",
    "depth": r"(log1p )?(total counts"
    r"|n (counts?|genes|features?|umis?|reads|fragments)( .*)?)|sum|detected|lib(rary)? ?size",
    "quality": r".*(purity|cellularity|stroma|ambient|contamination|isch[ae]+mi"
    r"|\b(rin|rqn|dv ?200|pmi|frip)\b).*",
    "section": rf"(tissue )?(section|slice|fov|roi|image|core){_IDENTIFIER}",
    "sex": rf"(({_DONORS}) )?(sex|gender)",
    # As Harmony, scvi-tools, batchelor and Seurat's converters leave them.
    "integrated": rf"(x )?((pca|lsi) )?({_METHODS})( (dr|cca|rpca|mnn|pca|lsi))?",
    "lsi": "x lsi",
    "pca": "x pca",
    # "HTO", "Hashtag_3", "CMO301", "ERCC-00002", "spike-ins". ERCC1 is a gene, and spike a viral protein.
    "control": rf"({_CONTROLS})s?([ \d].*)?|spikes|ercc( \d{{5}})?",
    "no label": r"un(assigned|labell?ed|annotated|classified|determined|defined|identified|known)( cells?)?"
    r"|not (assigned|classified|determined)|ambiguous",
    "copy number": r".*(\bs?cn[av]?s?\b|gistic|copy ?number).*",
    "logged layer": ".*log.*",
    "counts layer": ".*count.*",
    "unscaled layer": ".*(log|norm|count|raw|unscaled).*|data",
    # In such a column, 1 or "yes" may well mean that nothing happened.
    "no event": r".*(cens|cnsr|alive|living|survived|\b(no|non|not|without)\b).*",
    # So too in one that is named after the good outcome, unless it is said to hold that outcome's events.
    "good outcome": ".*(surviv|free|remission|control).*",
    "events": r".*(event|death|dead|died|failure)s?\b(?! ?free).*",
}


def looks_like(name: str, *kinds: str) -> bool:
    """Whether it is named as one of these usually is. "rna:batch" is judged as "batch"."""
    spellings = {words(name), words(name.lower())}
    return any(re.fullmatch(PATTERNS[kind], each) for kind in kinds for each in spellings)


def words(name: str) -> str:
    """In lower case and parted by spaces, however they were joined."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", bare(name)).strip().lower()


def bare(column: str) -> str:
    return column.rpartition(":")[2]
