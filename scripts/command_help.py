"""Reads what the program's `--help` prints."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# An explanation stands beside its argument or, after a long one, on the next line.
_ARGUMENT = re.compile(
    r"^  (?P<names>\S+)(?: (?P<kind>TEXT|U?INT|FLOAT)(?::\{(?P<choices>\S+)\})?(?:=(?P<default>\S+))?)?"
    r"(?P<repeats> \.\.\.)?(?P<required> REQUIRED)? *(?P<text>.*(?:\n {3,}.*)*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Argument:
    names: list[str]
    kind: str
    """Empty for a flag that takes no value."""
    choices: list[str]
    default: str
    repeats: bool
    required: bool
    text: str


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    usage: str
    arguments: list[Argument]
    example: str


def _help(program: Path, command: str = "") -> str:
    return subprocess.check_output([program, *command.split(), "--help"], text=True)


def parse_command(name: str, text: str) -> Command:
    summary, usage, rest = text.split("\n", 2)
    listed, _, example = rest.partition("\nExample:\n")
    arguments = [
        Argument(
            names=found["names"].split(","),
            kind=found["kind"] or "",
            choices=found["choices"].split(",") if found["choices"] else [],
            default=found["default"] or "",
            repeats=bool(found["repeats"]),
            required=bool(found["required"]),
            text=" ".join(found["text"].split()),
        )
        for found in _ARGUMENT.finditer(listed)
    ]
    return Command(name, summary, usage.removeprefix("Usage: "), arguments, example.strip())


def read_commands(program: Path) -> list[Command]:
    """All of them, in the order in which the program lists them."""
    listing = _help(program).partition("Commands:\n")[2].partition("\n\n")[0]
    names = (line.strip().partition("  ")[0] for line in listing.splitlines())
    return [parse_command(name, _help(program, name)) for name in names]
