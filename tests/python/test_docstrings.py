"""Everything public explains itself, in NumPy's style, and names its keywords."""

import inspect
import re

import geodesica.sklearn
import pytest
from geodesica._base.docstrings import public

import geodesica

# These pass any keyword on to matplotlib.
OPEN_ENDED = {"Path.plot", "cells.plot_paths"}


def own_bases(kind):
    return [base for base in kind.__mro__ if base.__module__.startswith("geodesica")]


def public_things():
    """Each public module, class, function, method and property, by its name."""
    for module in (geodesica, geodesica.cells, geodesica.sklearn):
        for key in module.__all__:
            name, thing = f"{module.__name__}.{key}".removeprefix("geodesica."), getattr(module, key)
            yield name, thing
            for base in own_bases(thing) if inspect.isclass(thing) else ():
                for attribute in (attribute for attribute in vars(base) if attribute[0] != "_"):
                    member = getattr(thing, attribute)
                    # scikit-learn adds methods of its own to an estimator.
                    is_ours = inspect.isroutine(member) and member.__module__.startswith("geodesica")
                    if is_ours or isinstance(member, property):
                        yield f"{name}.{attribute}", member


def section(text, heading):
    """What stands between that underlined heading and the next."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}$", inspect.cleandoc(text or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(heading, "").strip("\n")


def entries(text, heading):
    """The names in a section that have an indented explanation below them. One line may list several."""
    lines = re.findall(r"^([\w*, ]+)\n +\S", section(text, heading), re.MULTILINE)
    return {name.strip("* ") for line in lines if line[0] != " " for name in line.split(",")}


def parameter_faults(thing):
    names = inspect.signature(thing).parameters.keys() - {"self"}
    explained = entries(thing.__doc__, "Parameters")
    yield from (f"the parameter '{name}' is not explained" for name in sorted(names - explained))
    yield from (f"'{name}' is explained, but is no parameter" for name in sorted(explained - names))


def faults(name, thing):
    if not thing.__doc__ or thing.__doc__.startswith(f"{name}("):  # A dataclass makes one up.
        yield "there is no docstring"
    if inspect.isclass(thing):
        bases = own_bases(thing)
        explained = set().union(*(entries(base.__doc__, "Attributes") for base in bases))
        # Other classes are made by a method such as `fit`, and their constructors are not public.
        if name.startswith("sklearn."):
            yield from parameter_faults(thing)
            explained |= entries(thing.__doc__, "Parameters")
        attributes = {key for base in bases for key in inspect.get_annotations(base) if key[0] != "_"}
        yield from (f"the attribute '{key}' is not explained" for key in sorted(attributes - explained))
    elif inspect.isroutine(thing):
        signature = inspect.signature(thing)
        for parameter in signature.parameters.values():
            if parameter.kind == parameter.VAR_KEYWORD and name not in OPEN_ENDED:
                yield f"**{parameter.name} hides its keywords"
        yield from parameter_faults(thing)
        if signature.return_annotation is not None and not section(thing.__doc__, "Returns"):
            yield "the result is not explained"


PUBLIC = dict(public_things())


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_explains_itself(name):
    assert list(faults(name, PUBLIC[name])) == []


def test_the_walk_reaches_every_kind_of_name():
    some = {"read_data", "Space.path", "Space.fit", "Space.dim", "Classifier.load", "cells.fit", "sklearn.LandMixture"}
    assert some <= PUBLIC.keys()


def test_gaps_are_found_and_shared_entries_count():
    @public
    def draw(low, high, count, seed=0, **options) -> list:
        """Draws numbers.

        Parameters
        ----------
        low, high
            The range.
        size
            How many.
        count
        {seed}
        """

    assert list(faults("draw", draw)) == [
        "**options hides its keywords",
        "the parameter 'count' is not explained",
        "the parameter 'options' is not explained",
        "'size' is explained, but is no parameter",
        "the result is not explained",
    ]
