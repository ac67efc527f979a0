"""A program that was written against a release keeps working."""

import json
from pathlib import Path

import pytest
from support import BUILD
from surface import PARTS, _declarations

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


def broken(released, now):
    # A keyword that a release took through `**` may since have become a parameter of its own.
    now = {name.replace("(*, ", "(**"): [] for name in now} | now
    return {name: facts for name, facts in released.items() if name not in now or now[name][: len(facts)] != facts}


@pytest.mark.parametrize("release", RELEASES, ids=lambda file: file.stem)
@pytest.mark.parametrize("part", PARTS)
def test_the_released_surface_is_whole(release, part):
    if part == "python" and not (BUILD / "python").exists():
        pytest.skip("only the release build has the Python module")
    assert broken(json.loads(release.read_text())[part], PARTS[part]()) == {}


HEADER = """enum class Way { left, right };
struct Options { double share = 0.5; int count = 1; };
class Base { public: virtual int size() const = 0; int twice(int x = 1) const { return 2 * x; } private: int own_; };
"""


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("right", "right, up", False),
        ("left", "up, left", True),
        ("count = 1;", "count = 1; int more;", False),
        ("double share", "int more; double share", True),
        ("0.5", "0.6", True),
        ("int x = 1", "int x", True),
        ("2 * x", "x + x", False),
        ("int own_", "long own_", False),
        ("private:", "virtual int more() const { return 0; } private:", False),
        ("private:", "virtual int more() const = 0; private:", True),
    ],
)
def test_a_header_may_grow_but_not_change(old, new, breaks):
    before, after = {}, {}
    _declarations("", HEADER, before)
    _declarations("", HEADER.replace(old, new), after)
    assert bool(broken(before, after)) == breaks
