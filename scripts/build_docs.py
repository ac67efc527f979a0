"""Usage: build_docs.py PROGRAM. Builds the manual as a site in build/docs. The Python package must be importable.

The pages of docs/ are copied to build/docs-source, where the reference joins them. Any warning is an error.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from reference_pages import Pages, command_pages, cpp_pages, python_pages
from sphinx.cmd.build import build_main

ROOT = Path(__file__).resolve().parent.parent
LANGUAGES = {".py": "python", ".sh": "sh", ".cpp": "cpp", ".h": "cpp", ".toml": "toml"}


def write(folder: Path, pages: Pages) -> None:
    for name, text in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def show_linked_files(source: Path, page: Path) -> None:
    """Gives each file outside docs/ that the page links to, such as an example, a page of its own."""

    def relink(link: re.Match[str]) -> str:
        file = (ROOT / "docs" / page.parent / link[1]).resolve()
        if file.is_relative_to(ROOT / "docs") or not file.is_file():
            return link[0]
        name, language = file.relative_to(ROOT), LANGUAGES.get(file.suffix, "text")
        text = f"---\norphan: true\n---\n\n# {name}\n\n````{language}\n{file.read_text()}````\n"
        write(source, {f"repository/{name}.md": text})
        return f"]({os.path.relpath(f'repository/{name}.md', page.parent)})"

    (source / page).write_text(re.sub(r"\]\((\.\./[^)#]+)\)", relink, (source / page).read_text()))


def main(program: Path) -> int:
    source, site = ROOT / "build/docs-source", ROOT / "build/docs"
    # Sphinx warns only of the pages that it reads, so nothing of an earlier build may stay.
    for folder in (source, site):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "docs", source)
    for page in sorted(source.rglob("*.md")):
        show_linked_files(source, page.relative_to(source))
    write(source / "reference/python", python_pages())
    write(source / "reference/cpp", cpp_pages(ROOT, source / "doxygen"))
    write(source / "reference/commands", command_pages(program))
    flags = ["--quiet", "--fail-on-warning", "--jobs=auto", f"--doctree-dir={source}/doctrees"]
    return build_main([*flags, str(source), str(site)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    raise SystemExit(main(Path(sys.argv[1]).resolve()))
