import re

import numpy as np
import pytest
from derivatives import probe
from onnx.reference import ReferenceEvaluator
from operator_cases import CASES
from support import ROOT, Builder, assert_close, runtime

STEP = 2e-3


@pytest.mark.parametrize(("shape", "opset", "build"), [pytest.param(*case[1:], id=case[0]) for case in CASES])
def test_value_and_derivatives_match_onnx_runtime(shape, opset, build):
    b = Builder(opset)
    model = b.save("model.onnx", y=build(b, b.input("x", ["n", *shape])))
    random = np.random.default_rng(1)
    # Distinct odd multiples of 1/128 keep the differences clear of every kink and tie.
    levels = (2 * np.arange(-104, 104) + 1) / 128
    x = np.float32([random.permutation(levels)[: np.prod(shape)].reshape(shape) for _ in range(3)])
    tangent = np.float32(random.uniform(-1, 1, x.shape))
    up, down = x + STEP * tangent, x - STEP * tangent
    points = np.concatenate([x, up, down])
    # ONNX Runtime does not read the newest opset yet.
    (expected,) = runtime(model, x=points) if opset < 29 else ReferenceEvaluator(model).run(None, {"x": points})
    cotangent = np.float32(random.normal(size=expected[:3].shape))
    values, jvps, vjps, seconds = probe(
        np.concatenate([x, up, down]), *(np.concatenate([a] * 3) for a in (tangent, cotangent))
    )

    assert_close(values, expected, 1e-5)
    slope = (expected[3:6] - expected[6:]) / (2 * STEP)
    np.testing.assert_allclose(jvps[:3], slope, atol=2e-3 * (1 + np.abs(slope).max()))
    assert np.vdot(vjps[:3], tangent) == pytest.approx(np.vdot(jvps[:3], cotangent), rel=1e-4, abs=1e-4)
    curvature = (vjps[3:6] - vjps[6:]) / (2 * STEP)
    np.testing.assert_allclose(seconds[:3], curvature, atol=3e-3 * (1 + np.abs(curvature).max()))


def test_every_operator_has_a_case_and_is_in_the_manual():
    """Those of classifiers have their cases in test_exported_classifiers.py."""
    files = (ROOT / "src/geodesica/net/onnx").glob("rules_*.cpp")
    source = "".join(path.read_text() for path in files if path.name != "rules_ml.cpp")
    supported = set(re.findall(r'(?:add\w*\(\s*(?:rules,\s*)?|\{)"([A-Z][a-z]\w*)",', source))
    tested = set()
    for _, shape, opset, build in CASES:
        b = Builder(opset)
        build(b, b.input("x", shape))
        tested |= {node.op_type for node in b.nodes}
    assert len(supported) > 80
    assert supported <= tested
    assert tested <= set(re.findall(r"\w+", (ROOT / "docs/decoders.md").read_text()))
