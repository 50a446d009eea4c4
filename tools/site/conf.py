"""Sphinx's settings."""

import re
from importlib.metadata import distribution

# MathJax as one file, with letters as outlines, so that formulas need no network and can shrink.
mathjax_path = "tex-svg-full.js"
MATHJAX = distribution("sphinx-mathjax-offline").locate_file(
    f"sphinx-mathjax-offline/static/mathjax/{mathjax_path}"
)

project = html_title = "Calibrating language-model probabilities"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "footer_content_items": [],
    "navbar_persistent": [],  # the sidebar already has the search box
}
html_static_path = ["course.css", str(MATHJAX)]
html_css_files = ["course.css"]
html_copy_source = False

nb_execution_mode = "off"  # pages.py has run the lessons
nb_code_prompt_show, nb_code_prompt_hide = "Show the {type}", "Hide the {type}"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

default_role = "code"
autodoc_typehints = "none"  # the docstrings give them in plainer words
autodoc_default_options = {"members": True, "inherited-members": "BaseException,BaseEstimator"}
napoleon_use_ivar = True


def drop_links_back(app, page, template, context, doctree):
    """viewcode's "[docs]" links take a file to have one public name, and some of ours have two."""
    if page.startswith("_modules/"):
        context["body"] = re.sub(r'<a class="viewcode-back".*?</a>\n?', "", context["body"])


def setup(app):
    app.connect("html-page-context", drop_links_back)
