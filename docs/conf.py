"""Sphinx settings. The source folder is the repository, so that links work there and on the site alike."""

import os
import re
from itertools import takewhile

from docutils import nodes
from sphinx.application import Sphinx

import monet_mudata

project = "monet_mudata"
author = "the monet_mudata developers"
copyright = f"2027, {author}"
release = monet_mudata.__version__

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = ["README.md", "docs/*.md", "vignettes/*.md"]
myst_heading_anchors = 4

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_timeout = 300
nb_execution_raise_on_error = True
nb_execution_show_tb = True
nb_merge_streams = True
# The vignettes' kernels inherit this. Omics share gene names on purpose, and a page has no widgets.
os.environ["PYTHONWARNINGS"] = "ignore:var_names are not unique,ignore:IProgress not found"
PROGRESS_BAR = re.compile(r"\d+%\|.*\|")

default_role = "literal"
# scikit-learn adds these methods, with links into its own manual.
SKLEARN_METHODS = ", ".join(
    f"set_{name}_request" for name in ("fit", "predict", "predict_proba", "score", "transform")
)
autodoc_default_options = {"members": True, "exclude-members": SKLEARN_METHODS}
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
templates_path = ["_templates"]
html_additional_pages = {"index": "redirect.html"}
html_static_path = ["_templates/site.css"]
html_css_files = ["site.css"]


def _drop_progress_bars(app: Sphinx, doctree: nodes.document) -> None:
    """A bar erases itself in a live notebook, but a page would keep each of its states."""
    for block in list(doctree.findall(nodes.literal_block)):
        if "stderr" not in block["classes"]:
            continue
        lines = [
            line for line in block.astext().splitlines() if line.strip() and not PROGRESS_BAR.search(line)
        ]
        if lines:
            block.rawsource = "\n".join(lines)
            block[:] = [nodes.Text(block.rawsource)]
        else:
            block.parent.remove(block)


def _join_returns(app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]) -> None:
    """Keep a Returns section of prose as one paragraph, where napoleon would take each line for a value."""
    if "Returns" in lines:
        start = lines.index("Returns") + 2
        paragraph = list(takewhile(bool, lines[start:]))
        if not any(line.startswith(" ") for line in paragraph):
            lines[start : start + len(paragraph)] = [" ".join(paragraph)]


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", _join_returns, priority=400)  # before napoleon
    app.connect("doctree-read", _drop_progress_bars)
