"""The pages of the reference, made from the Python package, the public headers and the program's help."""

import inspect
import re
import subprocess
from itertools import groupby
from pathlib import Path

from command_help import Argument, Command, read_commands

Pages = dict[str, str]
"""The text of each file, by its name."""


def _heading(text: str, rule: str = "=") -> str:
    return f"{text}\n{rule * len(text)}\n\n"


def python_pages() -> Pages:
    """One for each class and each module, and one for the functions."""
    import geodesica

    pages = {"functions.rst": _heading("Functions") + ".. currentmodule:: geodesica\n\n"}
    modules = ["sklearn"]  # The package does not import this one, since it needs scikit-learn.
    for name in sorted(geodesica.__all__):
        thing = getattr(geodesica, name)
        if inspect.ismodule(thing):
            modules.append(name)
        elif inspect.isclass(thing):
            # The empty parentheses hide the constructor, which is not public.
            members = "   :members:\n   :inherited-members: BaseException, Exception, tuple\n"
            kind = "exception" if issubclass(thing, Exception) else "class"
            pages[f"{name}.rst"] = (
                f"{_heading(name)}.. currentmodule:: geodesica\n\n.. auto{kind}:: {name}()\n{members}"
            )
        else:
            pages["functions.rst"] += f".. autofunction:: {name}\n\n"
    for name in modules:
        pages[f"geodesica.{name}.rst"] = (
            f"{_heading(f'geodesica.{name}')}.. automodule:: geodesica.{name}\n   :members:\n"
        )
    return pages


def _run_doxygen(headers: list[str], sources: Path, output: Path) -> None:
    settings = {
        "INPUT": " ".join(f"geodesica/{header}" for header in headers),
        "OUTPUT_DIRECTORY": f'"{output}"',
        "GENERATE_XML": "YES",
        "GENERATE_HTML": "NO",
        "GENERATE_LATEX": "NO",
        "XML_PROGRAMLISTING": "NO",
        "EXTRACT_ALL": "YES",
        "AUTOLINK_SUPPORT": "NO",  # Many names, such as Path and Space, are also plain words.
        "HAVE_DOT": "NO",
        "QUIET": "YES",
        "WARN_AS_ERROR": "FAIL_ON_WARNINGS",
    }
    output.mkdir(parents=True)
    text = "".join(f"{key} = {value}\n" for key, value in settings.items())
    subprocess.run(["doxygen", "-"], input=text, text=True, cwd=sources, check=True)
    # Doxygen's XML holds private members whatever the settings say, and Breathe would show them.
    for file in output.glob("xml/*.xml"):
        file.write_text(re.sub(r'(?s)<sectiondef kind="(private|friend).*?</sectiondef>', "", file.read_text()))


def cpp_pages(root: Path, xml: Path) -> Pages:
    """One for each folder of public headers. Doxygen writes their declarations below `xml`, where Breathe reads them.

    Each folder is a project of its own, since Breathe tells files apart only by their last names.
    """
    listed = (root / "cmake/install.cmake").read_text().partition("set(public_headers")[2].partition(")")[0]
    in_folders = sorted(f"{name}.h" for name in listed.split() if "/" in name)
    pages = {}
    for folder, group in groupby(in_folders, lambda header: header.partition("/")[0]):
        headers = list(group)
        _run_doxygen(headers, root / "src", xml / folder)
        pages[f"{folder}.rst"] = _heading(f"{folder}/") + "".join(
            f"{_heading(header, '-')}.. doxygenfile:: {Path(header).name}\n   :project: {folder}\n\n"
            for header in headers
        )
    return pages


def _plain(text: str) -> str:
    """So that Markdown takes none of it for markup."""
    return re.sub(r"[\\`*_<>\[\]|]", r"\\\g<0>", text)


def _argument_row(argument: Argument) -> str:
    kind = {"": "", "TEXT": "text", "FLOAT": "number"}.get(argument.kind, "whole number")
    facts = [
        ", ".join(f"`{choice}`" for choice in argument.choices) or kind,
        "one or more" * argument.repeats,
        "required" * argument.required,
        f"by default `{argument.default}`" * bool(argument.default),
    ]
    names = ", ".join(f"`{name}`" for name in argument.names)
    return f"| {names} | {'; '.join(filter(None, facts))} | {_plain(argument.text)} |\n"


def _command_page(command: Command) -> str:
    return (
        f"# {command.name}\n\n{_plain(command.summary)}.\n\n```text\n{command.usage}\n```\n\n"
        f"| argument | value | meaning |\n|---|---|---|\n{''.join(map(_argument_row, command.arguments))}\n"
        f"For example:\n\n```sh\n{command.example}\n```\n"
    )


def command_pages(program: Path) -> Pages:
    """One for each command, and a table of them all for the page above to include."""
    commands = {f"{command.name.replace(' ', '-')}.md": command for command in read_commands(program)}
    rows = (f"| [{each.name}](commands/{file}) | {_plain(each.summary)} |\n" for file, each in commands.items())
    table = "| command | what it does |\n|---|---|\n" + "".join(rows)
    return {file: _command_page(command) for file, command in commands.items()} | {"table.txt": table}
