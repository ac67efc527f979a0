"""Describes what programs can rely on. Usage, at a release: surface.py, which writes released/VERSION.json.

A description maps each name to a list of facts. A later program keeps the promise if each list still starts with
the released one: new arguments, fields and values go last.
"""

import ast
import dataclasses
import inspect
import json
import re
import shutil
import tempfile
import typing
from contextlib import chdir
from pathlib import Path

import numpy as np
from support import ROOT, call, saved

QUICK = "rows.npy --labels classes.npy --epochs 1 -o new"
# One run for each table that a command can print, on the samples of the stored formats.
TABLES = [
    "info space",
    f"fit {QUICK} --dim 1",
    "encode space rows.npy -o out.npy",
    "tensor space codes.npy -o out.npy",
    "path space --from 0 --to 1",
    "path space --from 0 --to 1 --classify classifier/classifier.onnx",
    "exp euclidean:2 codes.npy codes.npy -o out.npy",
    "log space --from 0 --to 1 -o out.npy",
    "transport space vector.npy --from 0 --to 1 -o out.npy",
    "log-volume space codes.npy",
    "curvature space codes.npy",
    "distances space codes.npy -o out.npy",
    "distances space codes.npy --fast -o out.npy",
    "merge shard1 shard2 -o out.npy",
    "neighbors space codes.npy -k 1",
    "mean space codes.npy -o out.npy",
    "pga space codes.npy -k 1",
    "cluster space codes.npy -k 1",
    "cluster space -k 1 --method gmm",
    "density space codes.npy",
    "sample space --from metric --count 4 -o out.npy",
    "score many.npy many.npy",
    "hierarchy fit edges.tsv --dim 2 --epochs 1 -o new",
    "hierarchy split edges.tsv -o train.tsv --held-out test.tsv",
    "hierarchy score hierarchy",
    "hierarchy query hierarchy dog",
    "flow fit many.npy --epochs 1 -o new",
    "flow sample flow --given rows.npy --count 4 -o out.npy",
    "flow log-prob flow codes.npy --given rows.npy",
    "flow check flow",
    "flow abc many.npy many.npy --given row.npy --count 4 -o out.npy",
    f"disentangle {QUICK}",
    f"classifier fit {QUICK}",
    "classifier predict classifier rows.npy",
    "concept list space",
    "concept list space codes.npy",
    f"similarity fit {QUICK} --dim 2",
    "similarity encode similarity rows.npy -o out.npy",
    "report hierarchy -o page.html",
]


def commands():
    """Each command's positional arguments in their order, and each flag's type, choices and default."""
    found = {}
    for command in re.findall(r"^  ([a-z -]*?) +[A-Z]", call("--help").stdout, re.MULTILINE):
        text = call(*command.split(), "--help").stdout.partition("Example:")[0]
        positionals, _, options = text.partition("Options:")
        found[command] = re.findall(r"^  ([a-z][\w-]*) ([A-Z]+)", positionals, re.MULTILINE)
        found[command] = [" ".join(entry) for entry in found[command]]
        for names, kind in re.findall(r"^  (-\S+)(?: ((?:TEXT|INT|FLOAT)\S*))?", options, re.MULTILINE):
            value, _, default = kind.partition("=")
            for name in names.split(","):
                found[f"{command} {name}"] = [default, *re.findall(r"[\w-]+", value)]
        found[f"{command} requires"] = [" ".join(re.findall(r"^  (\S+) \S+ REQUIRED", text, re.MULTILINE))]
    return found


def columns():
    """The whole header of each table, since a new column appears only on request."""
    found = {}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(ROOT / "tests/formats/samples/1", ".", dirs_exist_ok=True)
        saved("many", np.random.default_rng(0).normal(size=(40, 3)))
        saved("vector", [1.0, 0.0])
        saved("row", [0.0, 0.0, 0.0])
        Path("edges.tsv").write_text("".join(f"n{i}\tn{i // 2}\n" for i in range(1, 40)))
        for line in TABLES:
            shutil.rmtree("new", ignore_errors=True)
            result = call(*line.split())
            assert result.returncode in (0, 3), (line, result.stderr)
            found[line] = result.stdout.splitlines()[:1]
        found["the rows of info"] = [row.partition(",")[0] for row in call("info", "space").stdout.splitlines()]
    return found


def _signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    facts = {p: p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters}
    found = {f"{name}()": [facts[p] for p in parameters if p.kind < p.KEYWORD_ONLY]}
    found[f"{name} requires"] = [" ".join(p.name for p in parameters if p.default is p.empty and p.kind % 2)]
    for p in parameters:
        if p.kind == p.KEYWORD_ONLY:
            found[f"{name}(*, {p.name})"] = [facts[p]]
        for keywords in typing.get_args(p.annotation) if p.kind == p.VAR_KEYWORD else ():
            found |= {f"{name}(**{key})": [] for key in keywords.__annotations__}
    return found


def _members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("geodesica")]
    found = {f"{name}.{key}": [] for base in ours for key in inspect.get_annotations(base) if key[0] != "_"}
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        found[f"{name} fields"] = list(inspect.signature(kind).parameters)
    for key in {key for base in ours for key in vars(base)}:
        if key[0] != "_" or key in ("__array__", "__call__", "__float__", "__getitem__", "__len__"):
            member = getattr(kind, key)
            found |= _signature(f"{name}.{key}", member) if inspect.isfunction(member) else {f"{name}.{key}": []}
    return found


def python():
    """Public names, with their parameters and defaults."""
    import geodesica.sklearn

    import geodesica

    found = {}
    for name in geodesica.__all__:
        value = getattr(geodesica, name)
        found[name] = []
        if inspect.ismodule(value):
            for key, function in inspect.getmembers(value, inspect.isfunction):
                if key[0] != "_" and function.__module__ == value.__name__:
                    found |= _signature(f"{name}.{key}", function)
        else:
            found |= _members(name, value) if inspect.isclass(value) else _signature(name, value)
    for node in ast.parse(Path(geodesica.sklearn.__file__).read_text()).body:
        if isinstance(node, ast.ClassDef) and node.name[0] != "_":
            kind = getattr(geodesica.sklearn, node.name)
            found |= _members(f"sklearn.{node.name}", kind) | _signature(f"sklearn.{node.name}", kind)
    return found


def _statements(text):
    """The declarations of one scope: each one's head, and what stands between its braces."""
    head, body, braces, parentheses = "", None, 0, 0
    for character in text:
        if braces > 0:
            braces += (character == "{") - (character == "}")
            body += character if braces > 0 else ""
        elif character == "{" and parentheses == 0 and re.search(r"\)|\b(namespace|class|struct|enum) ", head):
            braces, body = 1, ""
        elif character != ";":
            parentheses += (character == "(") - (character == ")")
            head += character
        if braces == 0 and (body is not None or character == ";"):
            yield re.sub(r"\s+", " ", head).strip(), body
            head, body = "", None


def _declarations(scope, text, found):
    for head, body in _statements(text):
        opened = re.match(r"(template <.*?> )?(namespace|enum class|class|struct) ([\w:]+)", head)
        if opened and body is not None:
            inner = f"{scope}::{opened[3]}"
            found[f"{scope}: {head}"] = re.findall(r"\w+", body) if opened[2] == "enum class" else []
            if opened[2] in ("class", "struct"):
                parts = re.split(r"\b(public|protected|private):", "public:" * (opened[2] == "struct") + body)
                body = "".join(part for who, part in zip(parts[1::2], parts[2::2], strict=True) if who != "private")
                # A subclass that a user wrote cannot know of a new function without a default.
                found[f"{inner} requires"] = [" ".join(re.findall(r"(\w+)\([^;]*?\)[ const]*= 0;", body))]
            if opened[2] != "enum class":
                _declarations(inner, body, found)
        elif re.match(r"(?!using|static|inline|constexpr|friend|class|struct)[^(=]+($|=[^=])", head) or (
            head.startswith("std::function")
        ):
            # Aggregates are initialized in the order of their fields.
            found.setdefault(f"{scope} fields", []).append(head)
        elif head:
            found[f"{scope}: {re.sub(r'[)] : .*', ')', head)}"] = []


def cpp():
    """The public and protected declarations of each installed header."""
    found = {}
    listed = re.search(r"set\(public_headers(.*?)\)", (ROOT / "cmake/install.cmake").read_text(), re.DOTALL)[1]
    for header in listed.split():
        text = (ROOT / f"src/geodesica/{header}.h").read_text()
        found |= {f"{header}.h includes {name}": [] for name in re.findall(r'#include "geodesica/(.*)"', text)}
        _declarations(f"{header}.h", re.sub(r"//.*|^#.*|\[\[nodiscard\]\]", "", text, flags=re.MULTILINE), found)
    return found


PARTS = {"commands": commands, "columns": columns, "python": python, "cpp": cpp}

if __name__ == "__main__":
    sections = []
    for part, describe in PARTS.items():
        lines = [f"  {json.dumps(name)}: {json.dumps(facts)}" for name, facts in sorted(describe().items())]
        sections.append(f' "{part}": {{\n' + ",\n".join(lines) + "\n }")
    with (Path(__file__).parent / f"released/{call('--version').stdout.split()[1]}.json").open("x") as file:
        file.write("{\n" + ",\n".join(sections) + "\n}\n")
