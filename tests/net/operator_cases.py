"""One entry for each operator and each way of using it: a name, the shape of a row, the opset and a builder."""

import itertools

import numpy as np
from onnx import TensorProto, helper, numpy_helper

CASES = []
IMAGE = (4, 5, 6)


def case(name, build, shape=IMAGE, opset=18):
    CASES.append((f"{name}-{len(CASES)}", shape, opset, build))


def node(op, *constants, shape=IMAGE, opset=18, **attributes):
    """The operator on the input and some constants; a tuple stands for random weights of that shape."""

    def build(b, x):
        return getattr(b, op)(x, *[b.normal(*c) if isinstance(c, tuple) else c for c in constants], **attributes)

    case(op, build, shape, opset)


def positive(b, x):
    return b.Add(b.Mul(x, x), 0.5)


def mirrored(b, x):
    return b.Slice(x, [-1], [-100], [-1], [-1])


for op in ["Abs", "Atan", "Ceil", "Celu", "Cos", "Cosh", "Dropout", "Elu", "Erf", "Exp", "Floor", "HardSigmoid",
           "HardSwish", "Identity", "LeakyRelu", "Mish", "Neg", "Relu", "Round", "Selu", "Sigmoid", "Sign", "Sin",
           "Sinh", "Softplus", "Softsign", "Tanh", "ThresholdedRelu", "GlobalAveragePool", "GlobalMaxPool",
           "Flatten"]:  # fmt: skip
    node(op, opset=22 if op == "ThresholdedRelu" else 18)
for op in ["Log", "Sqrt", "Reciprocal"]:
    case(op, lambda b, x, op=op: getattr(b, op)(positive(b, x)))
case("Tan", lambda b, x: b.Tan(b.Mul(x, 0.5)))
for op in ["Celu", "Elu", "LeakyRelu", "HardSigmoid"]:
    node(op, alpha=0.3)
node("LeakyRelu", alpha=-0.5)
node("Selu", alpha=1.2, gamma=0.7)
node("Gelu", opset=20)
node("Gelu", opset=20, approximate="tanh")
node("Swish", opset=24, alpha=1.5)
node("PRelu", (4, 1, 1))
node("Clip", -1.0, 1.0)
node("Clip", "", 1.0)
node("Clip", opset=9, min=-1.0, max=1.0)
for exponent in [2.0, 3.0, -1.0, 0.5, 1.7, 0.0]:
    case("Pow", lambda b, x, p=exponent: b.Pow(positive(b, x), p))
node("Pow", 3.0)
case("Pow", lambda b, x: b.Pow(positive(b, x), mirrored(b, x)))

for op in ["Add", "Sub", "Mul", "Div", "Sum", "Mean", "Min", "Max"]:
    case(op, lambda b, x, op=op: getattr(b, op)(x, np.float32([1, -1, 1.5, 0.5, 3, -0.5])))
    case(op, lambda b, x, op=op: getattr(b, op)(np.full((4, 1, 1), 3.0), b.Add(x, 5.0)))
    case(op, lambda b, x, op=op: getattr(b, op)(x, b.Add(b.ReduceMean(positive(b, x), [2]), 1.5)))
for op in ["Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"]:
    case(op, lambda b, x, op=op: b.Where(getattr(b, op)(b.Floor(x), 0.0), b.Sin(x), b.Exp(x)))
for op in ["And", "Or"]:
    case(op, lambda b, x, op=op: b.Where(getattr(b, op)(b.Greater(x, 0.0), b.Not(b.Less(x, 1.0))), x, 2.0))
case("IsNaN", lambda b, x: b.Where(b.IsNaN(b.Sqrt(x)), x, b.Mul(x, x)))
case("Cast", lambda b, x: b.Mul(x, b.Cast(b.Cast(x, to=TensorProto.INT64), to=TensorProto.FLOAT)))
case("CastLike", lambda b, x: b.Mul(x, b.CastLike(3, x)))
for fmod in [0, 1]:
    case("Mod", lambda b, x, fmod=fmod: b.Mul(x, b.Cast(b.Mod([7, -7, 5, -5, 0, 2], -3, fmod=fmod), to=1)))

node("Gemm", (7, 20), (20,), shape=(7,))
node("Gemm", (70, 7), (1, 70), shape=(7,), transB=1, alpha=0.5, beta=2.0)
node("MatMul", (6, 3))
node("MatMul", (6,))
node("MatMul", (4, 6, 2))
case("MatMul", lambda b, x: b.MatMul(b.normal(3, 5), x))
case("MatMul", lambda b, x: b.MatMul(b.Softmax(b.MatMul(x, b.Transpose(x, perm=[0, 1, 3, 2]))), x))

for attributes in [{}, {"pads": [1, 0, 2, 1]}, {"strides": [2, 3], "pads": [1, 1, 1, 1]}, {"dilations": [2, 1]},
                   {"auto_pad": "SAME_UPPER", "strides": [2, 2]}, {"auto_pad": "SAME_LOWER", "strides": [2, 2]},
                   {"auto_pad": "VALID"}]:  # fmt: skip
    node("Conv", (3, 4, 2, 3), (3,), **attributes)
    node("ConvTranspose", (4, 3, 2, 3), (3,), **attributes)
    for op in ["MaxPool", "AveragePool"]:
        node(op, kernel_shape=[3, 3] if "pads" in attributes else [2, 3], opset=19, **attributes)
node("Conv", (6, 2, 3, 3), group=2, pads=[1] * 4)
node("Conv", (4, 1, 3, 3), (4,), group=4)
node("Conv", (40, 4, 1, 1), (40,))
node("Conv", (3, 4, 3), shape=(4, 9), strides=[2])
node("Conv", (3, 2, 2, 2, 2), shape=(2, 3, 4, 3))
node("Conv", (18, 20, 3, 3), shape=(20, 3, 3), pads=[1] * 4)
node("ConvTranspose", (20, 18, 4, 4), (18,), shape=(20, 2, 3), strides=[2, 2], pads=[1] * 4)
node("ConvTranspose", (4, 3, 3, 3), (6,), group=2, strides=[2, 2], output_padding=[1, 0], pads=[1] * 4)
node("ConvTranspose", (4, 3, 3, 3), strides=[2, 2], output_shape=[10, 12])
node("ConvTranspose", (4, 3, 4, 4), (3,), shape=(4, 1, 1))
node("ConvTranspose", (4, 3, 3), shape=(4, 5), strides=[3])
node("MaxPool", kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1)
for include in [0, 1]:
    node(
        "AveragePool",
        kernel_shape=[3, 3],
        strides=[2, 2],
        pads=[1] * 4,
        ceil_mode=1,
        count_include_pad=include,
        opset=19,
    )

for mode, rule in itertools.product(
    ["nearest", "linear"], ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
):
    node("Resize", "", np.float32([1, 1, 2, 1.5]), mode=mode, coordinate_transformation_mode=rule)
    node("Resize", "", "", [3, 8], axes=[2, 3], mode=mode, coordinate_transformation_mode=rule)
for rounding in ["floor", "ceil", "round_prefer_ceil"]:
    node("Resize", "", np.float32([1, 1, 2, 2]), nearest_mode=rounding, coordinate_transformation_mode="asymmetric")
for mode in ["nearest", "linear"]:
    node("Resize", np.float32([1, 1, 2, 2]), opset=10, mode=mode)
    node("Upsample", np.float32([1, 1, 2, 2]), opset=9, mode=mode)

VARIANCE = np.float32([0.5, 1, 2, 3])
node("BatchNormalization", (4,), (4,), (4,), VARIANCE, epsilon=0.1)
for op, weights in [("Conv", (4, 2, 3, 3)), ("ConvTranspose", (4, 2, 3, 3))]:
    case(
        "BatchNormalization",
        lambda b, x, op=op, w=weights: b.BatchNormalization(
            getattr(b, op)(x, b.normal(*w), group=2), *b.normal(3, 4), VARIANCE
        ),
    )
node("InstanceNormalization", (4,), (4,))
node("LayerNormalization", (6,), (6,))
node("LayerNormalization", IMAGE, axis=1, epsilon=0.01)
node("GroupNormalization", (4,), (4,), num_groups=2, opset=21)
node("RMSNormalization", (6,), opset=23)
for p in [1, 2]:
    node("LpNormalization", axis=1, p=p)
for op, (opset, axis) in itertools.product(["Softmax", "LogSoftmax"], [(11, 2), (13, 1), (13, -1)]):
    node(op, opset=opset, axis=axis)
for op in ["Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp"]:
    node(f"Reduce{op}", [1, 3])
    node(f"Reduce{op}", opset=11, axes=[-1], keepdims=0)
node("ReduceProd", [1])
node("Resize", "", np.float32([1, 1, 2, 1.5]), mode="cubic")
node("Resize", "", np.float32([1, 1, 0.5, 0.5]), mode="linear", antialias=1)
case("ReduceLogSum", lambda b, x: b.ReduceLogSum(positive(b, x), [2]))

node("Reshape", [0, -1, 3])
node("Reshape", [-1, 20, 6])
node("Transpose", perm=[0, 3, 1, 2])
node("Squeeze", [2], shape=(3, 1, 2))
node("Unsqueeze", [1, -1])
node("Unsqueeze", axes=[2], opset=9)
node("Expand", [1, 3, 4, 2], shape=(3, 1, 2))
node("Tile", [1, 2, 1, 3])
node("Slice", [1, -1], [100, 0], [1, 3], [2, -2])
node("Slice", opset=9, starts=[1], ends=[-1], axes=[2])
node("Gather", [[0, -1], [2, 2]], axis=2)
node("Gather", 1, axis=1)
for mode in ["CRD", "DCR"]:
    node("DepthToSpace", blocksize=2, mode=mode, shape=(8, 3, 2))
node("SpaceToDepth", blocksize=2, shape=(3, 4, 6))
for mode in ["constant", "reflect", "edge", "wrap"]:
    node("Pad", [0, 0, 1, 2, 0, 0, 2, 1], mode=mode, opset=19)
node("Pad", [1, -1], 2.5, [3])
node("Pad", opset=9, pads=[0, 0, 1, 2, 0, 0, 2, 1], value=1.0)
case("Concat", lambda b, x: b.Concat(x, b.Sin(x), x, axis=2))
case("Split", lambda b, x: b.Mul(*b.Split(x, axis=1, num_outputs=2, outputs=2)))
case("Split", lambda b, x: b.Split(x, [1, 4], axis=2, outputs=2)[1])
case("Shape", lambda b, x: b.Reshape(x, b.Concat(b.Unsqueeze(b.Gather(b.Shape(x), 0), [0]), [-1], axis=0)))
case("Size", lambda b, x: b.Mul(x, b.Cast(b.Size(b.normal(2, 3)), to=1)))
case("Range", lambda b, x: b.Mul(x, b.Range(1.0, 4.0, 0.5)))
case("Constant", lambda b, x: b.Mul(x, b.Constant(value_float=2.0)))
case("OneHot", lambda b, x: b.Mul(x, b.OneHot([2], 6, np.float32([0.5, 2]))))
case(
    "ConstantOfShape",
    lambda b, x: b.Mul(x, b.ConstantOfShape(b.Shape(x), value=numpy_helper.from_array(np.float32([3])))),
)


def branch(op):
    return helper.make_graph([helper.make_node(op, ["x"], [op])], op, [], [helper.make_tensor_value_info(op, 1, None)])


case("If", lambda b, x: b.If(b.Equal(b.Gather(b.Shape(x), 1), 4), then_branch=branch("Sin"), else_branch=branch("Cos")))


def inside(b, x):
    return b.Mul(x, 0.55)


def rows(b, x, *shape):
    """The shape of a batch of x with these extents."""
    return b.Concat(b.Shape(x, end=1), list(shape), axis=0)


def for_each_row(b, x, values):
    return b.Expand(np.asarray(values)[None], rows(b, x, *np.shape(values)))


def as_floats(b, values):
    return b.Cast(values, to=TensorProto.FLOAT)


for op in ["Asin", "Acos", "Atanh"]:
    case(op, lambda b, x, op=op: getattr(b, op)(inside(b, x)))
node("Asinh")
case("Acosh", lambda b, x: b.Acosh(b.Add(positive(b, x), 1.0)))
case("Sin", lambda b, x: b.Mul(x, b.Sin(np.float32([4e4, -1e6, 3e8, 1, 2, 3]))))
case("Pow", lambda b, x: b.Pow(x, np.float32([2, 3, 1, 0, 4, 5])))
node("Shrink", bias=0.25, lambd=0.5)
node("PRelu", np.float32([0.3]))
node("LRN", size=3, alpha=0.5)
case("IsInf", lambda b, x: b.Where(b.IsInf(b.Div(1.0, b.Relu(x))), x, b.Sin(x)))
case("Xor", lambda b, x: b.Where(b.Xor(b.Greater(x, 0.0), b.Less(x, 1.0)), x, 2.0))
case("Mod", lambda b, x: b.Mod(x, 0.5, fmod=1))
for op in ["Log1p", "Expm1"]:
    case(op, lambda b, x, op=op: getattr(b, op)(inside(b, x)), opset=29)
for kind in [TensorProto.UINT8, TensorProto.INT8, TensorProto.BOOL]:
    case("Cast", lambda b, x, to=kind: b.Mul(x, as_floats(b, b.Cast([300, -1, 0, 128, 255, 7], to=to))))
BITS = np.uint8([200, 3, 0, 129, 255, 7])
for op in ["BitwiseAnd", "BitwiseOr", "BitwiseXor"]:
    case(op, lambda b, x, op=op: b.Mul(x, as_floats(b, getattr(b, op)(BITS, BITS[::-1]))))
case("BitwiseNot", lambda b, x: b.Mul(x, as_floats(b, b.BitwiseNot(BITS))))
case("BitShift", lambda b, x: b.Mul(x, as_floats(b, b.BitShift(BITS, np.uint8(2), direction="LEFT"))))
case(
    "DequantizeLinear", lambda b, x: b.Mul(x, b.DequantizeLinear(BITS, np.linspace(0.01, 0.02, 6), BITS[::-1], axis=0))
)
case(
    "DequantizeLinear",
    lambda b, x: b.MatMul(x, b.DequantizeLinear(np.int8(20 * b.normal(6, 3)), b.normal(2, 3), axis=0, block_size=4)),
    opset=21,
)
case("QuantizeLinear", lambda b, x: b.Mul(x, as_floats(b, b.QuantizeLinear(x, 0.25, np.uint8(3)))))
for output in [1, 2]:
    case("LayerNormalization", lambda b, x, i=output: b.LayerNormalization(x, b.normal(6), outputs=3)[i])
case("Dropout", lambda b, x: b.Mul(x, as_floats(b, b.Dropout(x, outputs=2)[1])))
case("EyeLike", lambda b, x: b.Mul(x, b.EyeLike(b.normal(5, 6), k=1)))
case("NonZero", lambda b, x: b.Gather(x, b.NonZero([0, 1, 1, 0, 1]), axis=2))

for upper in [0, 1]:
    node("Trilu", 1, upper=upper)
node("Einsum", (6, 3), equation="...ij,jk")
node("Einsum", (4, 5), (6, 2), equation="bcij,ci,jk->bkc")
case("Einsum", lambda b, x: b.Einsum(x, b.Sin(x), equation="bhqd,bhkd->bhqk"))
node("Einsum", equation="bii->bi", shape=(4, 4))
for attributes in [{}, {"is_causal": 1}, {"softcap": 0.7, "scale": 0.9}]:
    case("Attention", lambda b, x, a=attributes: b.Attention(x, b.Sin(x), b.Cos(x), **a), opset=23)
case("Attention", lambda b, x: b.Attention(x, x, x, b.normal(5, 5)), opset=23)
case(
    "Attention",
    lambda b, x: b.Attention(x, *b.Split(x, axis=2, num_outputs=2, outputs=2), q_num_heads=4, kv_num_heads=2),
    shape=(5, 8),
    opset=23,
)
for attributes in [{}, {"interleaved": 1}, {"rotary_embedding_dim": 4}]:
    case(
        "RotaryEmbedding",
        lambda b, x, a=attributes: b.RotaryEmbedding(
            x, *b.normal(2, 7, a.get("rotary_embedding_dim", 6) // 2), for_each_row(b, x, [6, 0, 1, 2, 2]), **a
        ),
        opset=23,
    )


def recurrent(op, gates, *more, output=0, **attributes):
    def build(b, x):
        ways = 2 if attributes.get("direction") == "bidirectional" else 1
        weights = [b.normal(ways, gates * 3, 6), b.normal(ways, gates * 3, 3), b.normal(ways, gates * 6)]
        others = [b.normal(*given) if isinstance(given, tuple) else given for given in more]
        steps = b.Transpose(x, perm=[1, 0, 2])
        y = getattr(b, op)(steps, *weights, *others, hidden_size=3, outputs=2, **attributes)[output]
        return b.Transpose(y, perm=[1, 0, 2] if output else [2, 0, 1, 3])

    case(op, build, shape=(5, 6))


for op, gates in [("RNN", 1), ("GRU", 3), ("LSTM", 4)]:
    recurrent(op, gates)
    recurrent(op, gates, direction="bidirectional")
    recurrent(op, gates, direction="reverse", output=1)
recurrent("GRU", 3, linear_before_reset=1)
recurrent("RNN", 1, activations=["Sigmoid"])
recurrent("LSTM", 4, "", "", "", (1, 9))
recurrent("LSTM", 4, input_forget=1)


def body(nodes, inputs, outputs):
    kinds = {"i": TensorProto.INT64, "go": TensorProto.BOOL, "on": TensorProto.BOOL}
    ports = [
        [helper.make_tensor_value_info(name, kinds.get(name, 1), [] if name in kinds else None) for name in names]
        for names in (inputs, outputs)
    ]
    return helper.make_graph([helper.make_node(op, names, [out]) for op, names, out in nodes], "body", *ports)


STEP = [("Sin", ["s"], "t"), ("Add", ["t", "x"], "next"), ("Identity", ["go"], "on")]
LOOP = body(STEP, ["i", "go", "s"], ["on", "next", "t"])
case("Loop", lambda b, x: b.Loop(3, True, x, body=LOOP, outputs=2)[0])
case("Loop", lambda b, x: b.Transpose(b.Loop(2, "", x, body=LOOP, outputs=2)[1], perm=[1, 0, 2]), shape=(5,))
SCAN = body([("Mul", ["s", "e"], "t"), ("Sin", ["t"], "next")], ["s", "e"], ["next", "t"])
case(
    "Scan",
    lambda b, x: b.Scan(
        b.ReduceMean(x, [1], keepdims=0),
        x,
        body=SCAN,
        num_scan_inputs=1,
        scan_input_axes=[1],
        scan_input_directions=[1],
        scan_output_axes=[2],
        outputs=2,
    )[1],
)


def sequences(b, x):
    parts = b.SplitToSequence(x, axis=1, keepdims=0)
    built = b.SequenceInsert(b.SequenceConstruct(b.SequenceAt(parts, -1)), b.SequenceAt(parts, 1), 0)
    built = b.SequenceInsert(b.SequenceEmpty(), b.ConcatFromSequence(built, axis=1, new_axis=1))
    return b.Mul(b.ConcatFromSequence(built, axis=2), as_floats(b, b.SequenceLength(parts)))


case("Sequence", sequences)

PLACES = np.random.default_rng(0).integers(-5, 5, (4, 3, 6))
case("GatherElements", lambda b, x: b.GatherElements(x, for_each_row(b, x, PLACES), axis=2))
case("GatherElements", lambda b, x: b.GatherElements(b.Sin(x), b.ArgMax(x, axis=2), axis=2))
case("Gather", lambda b, x: b.Mul(x, b.Gather(b.normal(6, 6), b.ArgMin(x, axis=3, keepdims=0, select_last_index=1))))
case("GatherND", lambda b, x: b.GatherND(x, for_each_row(b, x, [[0, 4], [-1, 2], [0, 4]]), batch_dims=1))
for reduction in ["add", "mul", "max"]:
    case(
        "ScatterElements",
        lambda b, x, how=reduction: b.ScatterElements(
            x, for_each_row(b, x, PLACES), b.Slice(b.Mul(x, 3.0), [0], [3], [2]), axis=2, reduction=how
        ),
    )


def scatter_slices(b, x):
    last = b.Transpose(x, perm=[1, 2, 0])
    return b.Transpose(b.ScatterND(last, [[3], [0]], b.Sin(b.Slice(last, [1], [3]))), perm=[2, 0, 1])


case("ScatterND", scatter_slices, shape=(4, 5))
for largest in [0, 1]:
    case("TopK", lambda b, x, largest=largest: b.TopK(x, [3], axis=2, largest=largest, outputs=2)[0])
for exclusive, reverse in itertools.product([0, 1], repeat=2):
    node("CumSum", 2, exclusive=exclusive, reverse=reverse)
node("CumProd", 1, opset=26)

for mode, padding, corners in [("linear", "zeros", 0), ("linear", "border", 1), ("linear", "reflection", 0),
                               ("nearest", "zeros", 1), ("cubic", "reflection", 1), ("cubic", "zeros", 0)]:  # fmt: skip
    case(
        "GridSample",
        lambda b, x, m=mode, p=padding, c=corners: b.GridSample(
            b.Sin(x), b.Reshape(x, [0, 5, 5, 2]), mode=m, padding_mode=p, align_corners=c
        ),
        shape=(2, 5, 5),
        opset=20,
    )
case("AffineGrid", lambda b, x: b.AffineGrid(x, rows(b, x, 1, 3, 4)), shape=(2, 3), opset=20)
node("DFT", shape=(3, 8, 1), axis=2, onesided=1)
node("DFT", 8, 1, shape=(5, 3, 2), inverse=1, opset=20)
node("Col2Im", [4, 5], [2, 3], shape=(12, 9))
node("Col2Im", [5, 5], [2, 2], shape=(8, 12), strides=[2, 1], pads=[1, 0, 1, 0], dilations=[2, 1])
