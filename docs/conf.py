"""Sphinx's settings. `tools/site` builds the manual."""

from hotgather import __version__ as release  # noqa: F401

project = "hotgather"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_default_options = {"members": True}
autodoc_typehints = "none"
napoleon_custom_sections = ["Returns"]  # as plain text, or what precedes a colon is taken for a type
napoleon_use_ivar = True
add_module_names = False
