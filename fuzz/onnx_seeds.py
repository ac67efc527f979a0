"""Seeds for the ONNX reader. Changed bytes seldom give a model that parses, so these are changed as graphs."""

import copy
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from onnx import numpy_helper
from skl2onnx import to_onnx
from sklearn import preprocessing
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

TESTS = Path(__file__).resolve().parent.parent / "tests"
NUMBERS = [0, 0, 1, 1, -1, -2, 2, 3, 4, 7, 100, 2**15, 2**28, 2**31, 2**62, -(2**62)]


def change(model: Any, donor: Any, draw: random.Random) -> None:
    graph = model.graph
    node, other = draw.choice(graph.node[:-1] or graph.node), draw.choice(donor.graph.node)
    lists = [entry.ints for entry in node.attribute if entry.ints]
    match draw.randrange(9):
        case 0:
            node.op_type = other.op_type
        case 1:
            node.attribute.extend(other.attribute)
        case 2 if node.input:
            node.input[draw.randrange(len(node.input))] = draw.choice([*graph.input, *graph.initializer]).name
        case 3:
            draw.choice(graph.input[0].type.tensor_type.shape.dim).dim_value = draw.choice(NUMBERS)
        case 4 | 5 if lists:
            values = draw.choice(lists)
            values[draw.randrange(len(values))] = draw.choice(NUMBERS)
        case 4 | 6 if node.attribute:
            entry = draw.choice(node.attribute)
            entry.i, entry.f = draw.choice(NUMBERS), draw.choice([*NUMBERS, np.inf, np.nan])
        case 7 if graph.initializer:
            tensor = draw.choice(graph.initializer)
            shape = [draw.randrange(4) for _ in range(draw.randrange(5))]
            tensor.CopyFrom(numpy_helper.from_array(np.resize(numpy_helper.to_array(tensor), shape), tensor.name))
        case _ if graph.initializer:
            tensor = draw.choice(graph.initializer)
            array = numpy_helper.to_array(tensor).copy()
            array.flat[draw.randrange(array.size + 1) - 1 :] = np.array(draw.choice(NUMBERS)).astype(array.dtype)
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def classifiers() -> Iterator[Any]:
    """As skl2onnx exports them, with the operators of ai.onnx.ml."""
    rows = np.random.default_rng(0).integers(3, size=(30, 2)).astype("f4")
    for first in preprocessing.StandardScaler(), preprocessing.OneHotEncoder(), preprocessing.Normalizer():
        for last in LogisticRegression(), RandomForestClassifier(2, max_depth=2, random_state=0):
            yield to_onnx(make_pipeline(first, last).fit(rows, rows[:, 0].astype(int)), rows[:1])


def models(changed: int = 20_000) -> Iterator[bytes]:
    """The model of each operator's test, and then changed ones."""
    sys.path[:0] = [str(TESTS), str(TESTS / "net")]
    from operator_cases import CASES
    from support import Builder

    sound = []
    for _, shape, opset, build in CASES:
        b = Builder(opset)
        sound.append(b.model(y=build(b, b.input("x", ["n", *shape]))))
        yield sound[-1].SerializeToString()
    for model in classifiers():
        sound += [model] * 10
        yield model.SerializeToString()
    draw = random.Random(0)
    for _ in range(changed):
        model = copy.deepcopy(draw.choice(sound))
        for _ in range(draw.randint(1, 3)):
            change(model, draw.choice(sound), draw)
        yield model.SerializeToString()
