"""Sphinx's settings. scripts/build_docs.py runs it on a copy of this folder, to which it adds the reference."""

import inspect
import re
from pathlib import Path
from typing import Any

import geodesica

project = "geodesica"
release = geodesica.__version__
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc"]

myst_heading_anchors = 6
highlight_language = "text"
smartquotes = False  # It would make a dash of a flag's two hyphens, and bend the quotes of a value.

default_role = "py:obj"
add_module_names = False
toc_object_entries_show_parents = "hide"
python_use_unqualified_type_names = True
maximum_signature_line_length = 90

breathe_projects = {folder.name: str(folder / "xml") for folder in Path(__file__).with_name("doxygen").iterdir()}
breathe_domain_by_extension = {"h": "cpp"}
breathe_show_include = False
suppress_warnings = ["duplicate_declaration.cpp"]  # Each header opens the namespace again.

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["reference/site.css"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False


def _in_bold(names: re.Match[str]) -> str:
    return "**" + re.sub(r"[*_]", r"\\\g<0>", names[0]) + "**"


def _format_sections(app: Any, kind: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """Without types, a NumPy section is a heading above plain text, or above names with indented explanations."""
    text = re.sub(r"^(\w[\w ]*)\n-{3,}$", r".. rubric:: \1\n", "\n".join(lines), flags=re.MULTILINE)
    lines[:] = re.sub(r"^[\w*][\w*, ]*(?=\n +\S)", _in_bold, text, flags=re.MULTILINE).split("\n")


def _skip_attributes(app: Any, kind: str, name: str, thing: Any, skip: bool, options: Any) -> bool | None:
    """A class's docstring lists its attributes."""
    return None if inspect.isroutine(thing) or isinstance(thing, type | property) else True


def _name_arrays(app: Any, kind: str, name: str, thing: Any, options: Any, *texts: str | None) -> tuple[Any, ...]:
    """NumPy spells the type of an array out at length."""
    return tuple(text and re.sub(r"ndarray\[tuple\[.*?\], \S*dtype\[\S*?Any\]\]", "ndarray", text) for text in texts)


def _find_in_package(app: Any, env: Any, node: Any, text: Any) -> Any:
    """The docstrings of a module such as `cells` name the package's classes without their prefix."""
    if node.get("refdomain") != "py" or not node["reftarget"][:1].isupper():
        return None
    target = f"{project}.{node['reftarget']}"
    return env.domains["py"].resolve_xref(env, node.get("refdoc", env.docname), app.builder, "obj", target, node, text)


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", _format_sections)
    app.connect("autodoc-skip-member", _skip_attributes)
    app.connect("autodoc-process-signature", _name_arrays)
    app.connect("missing-reference", _find_in_package)
