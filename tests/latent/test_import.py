import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from net.derivatives import probe
from onnx import helper, numpy_helper
from support import Builder, assert_close, call, column, computed, jacobians, mlp, refusal, run, runtime, saved

EXPORTED = Path(__file__).parent / "exported"
Z = np.float32(np.random.default_rng(0).normal(size=(5, 3)))


def decoded(model, *options, z=Z):
    run("import", model, *options, "-o", "space")
    return computed("decode", "space", saved("z", z))


def refused(model, *options):
    message = refusal("import", model, *options, "-o", "space")
    assert not Path("space").exists()
    return message


@pytest.mark.parametrize("model", sorted(EXPORTED.glob("*.onnx")), ids=lambda path: path.stem)
def test_pytorch_exports_give_pytorchs_values(model):
    expected = np.load(EXPORTED / "expected.npz")
    assert_close(decoded(model, z=expected["z"]), expected[model.stem.split("-")[0]], 1e-4)


@pytest.mark.parametrize("framework", ["keras", "jax"])
def test_other_frameworks_exports_give_their_values_and_derivatives(framework):
    model, expected = EXPORTED / f"others/{framework}.onnx", np.load(EXPORTED / f"others/{framework}.npz")
    values, jacobians = expected["values"], expected["jacobians"]
    assert_close(decoded(model, z=expected["z"]), values, 1e-5)
    Path("model.onnx").write_bytes(model.read_bytes())
    _, jvp, vjp, _ = probe(expected["z"], Z, values)
    assert_close(jvp, np.einsum("n...d,nd->n...", jacobians, Z), 1e-4)
    assert_close(vjp, (jacobians * values[..., None]).reshape(len(Z), -1, 3).sum(1), 1e-4)


def test_local_functions_and_sparse_weights_are_written_out():
    def function(name, nodes, **more):
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("own", 1)]
        return helper.make_function("own", name, ["x"], ["y"], nodes, opsets, **more)

    leak = helper.make_node("LeakyRelu", ["t"], ["y"])
    leak.attribute.append(helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT))
    inner = function("Inner", [helper.make_node("Sin", ["x"], ["t"]), leak], attributes=["alpha"])
    twice = [
        helper.make_node("Inner", [a], [b], domain="own", alpha=k) for a, b, k in [("x", "t", 0.5), ("t", "y", 3.0)]
    ]
    b = Builder()
    model = b.model(y=b.Outer(b.MatMul(b.input("z", ["n", 3]), "sparse"), domain="own"))
    model.functions.extend([inner, function("Outer", twice)])
    model.opset_import.append(helper.make_opsetid("own", 1))
    entries = numpy_helper.from_array(np.float32([2, -1, 4]), "sparse"), numpy_helper.from_array(np.int64([0, 3, 4]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*entries, [3, 2]))
    onnx.save(model, "decoder.onnx")
    x = np.sin(Z @ [[2, 0], [0, -1], [4, 0]])
    x = np.sin(np.where(x < 0, x / 2, x))
    assert_close(decoded("decoder.onnx"), np.where(x < 0, 3 * x, x), 1e-5)
    assert_close(runtime("space/decoder.onnx", z=Z)[0], np.where(x < 0, 3 * x, x), 1e-5)


@pytest.mark.parametrize(
    "ending",
    [
        lambda b, x: b.Cast(b.Transpose(b.Cast(b.Clip(x, 0.0, 255.0), to=2), perm=[0, 2, 1]), to=1),
        lambda b, x: b.Mul(b.Floor(b.Add(x, 0.5)), 1.0),
        lambda b, x: b.Round(x),
    ],
    ids=["cast", "floor", "round"],
)
def test_a_final_rounding_is_decoded_but_not_measured(ending):
    def imported(end):
        b = Builder()
        x = b.Mul(b.Sigmoid(b.MatMul(b.input("z", ["n", 3]), b.normal(3, 20))), 255.0)
        note = call("import", b.save(y=end(b, b.Reshape(x, [-1, 4, 5]))), "-o", "space").stderr
        return note, column(run("path", "space", "--pairs", saved("pairs", Z[:4].reshape(2, 2, 3))), "length")

    (silence, smooth), (note, rounded) = imported(lambda b, x: x), imported(ending)
    assert (silence, "without that rounding" in note) == ("", True)
    np.testing.assert_allclose(rounded, smooth, rtol=1e-4)
    np.testing.assert_array_equal(computed("decode", "space", saved("z", Z)), runtime("decoder.onnx", z=Z)[0])


def test_a_decoder_with_a_quantizer_inside_has_no_paths():
    b = Builder()
    steps = b.QuantizeLinear(b.input("z", ["n", 3]), 0.1, np.int8(0))
    model = b.save(y=b.Tanh(b.DequantizeLinear(steps, 0.1, np.int8(0))))
    assert_close(decoded(model), runtime(model, z=Z)[0], 1e-6)
    assert "only in jumps" in refusal("path", "space", "--pairs", saved("pair", Z[:2]))


def test_an_empty_sum_of_exponentials_is_minus_infinity():
    b = Builder()
    z = b.input("z", ["n", 3])
    assert_close(decoded(b.save(y=b.Add(z, b.Exp(b.ReduceLogSumExp(b.Sub(z, np.inf), [1]))))), Z, 0)


def test_channels_last_layout_matches_onnx_runtime():
    b = Builder(13)
    x = b.Reshape(b.Add(b.MatMul(b.input("z", ["n", 3]), b.normal(3, 24)), b.normal(24)), [-1, 2, 3, 4])
    for _ in range(2):
        x = b.ConvTranspose(
            b.Transpose(x, perm=[0, 3, 1, 2]), b.normal(4, 4, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER"
        )
        x = b.Relu(b.Add(b.Transpose(x, perm=[0, 2, 3, 1]), b.normal(4)))
    assert_close(decoded(b.save(y=x)), runtime("decoder.onnx", z=Z)[0], 1e-5)


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
@pytest.mark.parametrize("opset", [9, 13, 21, 23])
def test_other_weight_types_and_opsets_load_and_the_stored_model_is_valid(dtype, opset):
    b = Builder(opset, dtype)
    weights = b.normal(3, 4).astype(dtype)
    model = b.model(y=b.Tanh(b.MatMul(b.input("code", ["n", 3]), weights)))
    onnx.save(onnx.shape_inference.infer_shapes(model), "decoder.onnx")
    assert_close(decoded("decoder.onnx"), np.tanh(Z @ weights), 1e-5)
    onnx.checker.check_model("space/decoder.onnx", full_check=True)
    assert_close(runtime("space/decoder.onnx", z=Z)[0], np.tanh(Z @ weights), 3e-3)


def test_external_weights_are_taken_in_and_named_when_missing():
    expected = runtime(mlp(3), z=Z)[0]
    onnx.save(
        onnx.load("decoder.onnx"), "split.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0
    )
    run("import", "split.onnx", "-o", "kept")
    Path("weights.bin").unlink()
    assert_close(computed("decode", "kept", saved("z", Z)), expected, 1e-5)
    assert "weights.bin" in refused("split.onnx")


@pytest.mark.parametrize("location", ["../secret.bin", "link.bin", "absolute"])
def test_external_weights_cannot_lie_outside_the_models_folder(location):
    Path("inner").mkdir()
    Path("secret.bin").write_bytes(bytes(4096))
    Path("inner/link.bin").symlink_to("../secret.bin")
    model = onnx.load(mlp(3))
    tensor = model.graph.initializer[0]
    location = str(Path("secret.bin").resolve()) if location == "absolute" else location
    onnx.external_data_helper.set_external_data(tensor, location, 0, len(tensor.raw_data))
    tensor.ClearField("raw_data")
    Path("inner/model.onnx").write_bytes(model.SerializeToString())
    assert "outside" in refused("inner/model.onnx")


@pytest.mark.parametrize("batch", [1, 128])
def test_a_fixed_batch_size_is_freed(batch):
    b = Builder()
    weights = b.normal(3, 8)
    x = b.Reshape(b.MatMul(b.Reshape(b.input("z", [batch, 3, 1, 1]), [batch, 3]), weights), [batch, 2, 4])
    assert_close(decoded(b.save(y=x)), (Z @ weights).reshape(-1, 2, 4), 1e-5)


def test_softplus_with_a_threshold_has_finite_tensors_far_out():
    b = Builder()
    x = b.Mul(b.input("z", ["n", 3]), 100.0)
    run("import", b.save(y=b.Where(b.Greater(x, 20.0), x, b.Softplus(x))), "-o", "space")
    assert_close(computed("tensor", "space", saved("z", [2, 0, -2]))[0], np.diag([1e4, 2500, 0]), 1e-5)


def test_other_inputs_are_fixed_by_the_user():
    b = Builder()
    label = b.Gather(b.normal(4, 2), b.input("label", ["n"], np.int64))
    joined = b.Concat(b.input("code", ["n", 3]), label, b.input("batch", ["n", 2]), axis=1)
    model = b.save(y=b.Mul(b.Softmax(b.MatMul(joined, b.normal(7, 5))), b.input("library", ["n", 1])))
    assert "--latent" in refused(model)
    assert "--fix library=" in refused(model, "--latent", "code", "--fix", "label=2", "--fix", "batch=0,1")
    actual = decoded(model, "--fix", "label=2", "--fix", "batch=0,1", "--fix", "library=1e3")
    fixed = {"label": np.full(5, 2), "batch": np.float32([[0, 1]] * 5), "library": np.full((5, 1), 1e3, np.float32)}
    assert_close(actual, runtime(model, code=Z, **fixed)[0], 1e-5)


@pytest.mark.parametrize(
    ("flag", "to_std"), [("--std", abs), ("--variance", np.sqrt), ("--log-variance", lambda s: np.exp(s / 2))]
)
def test_a_named_spread_enters_the_metric(flag, to_std):
    b = Builder()
    z = b.input("z", ["n", 3])
    model = b.save(spread=b.Softplus(b.MatMul(z, b.normal(3, 4))), loc=b.Sin(b.MatMul(z, b.normal(3, 4))), other=z)
    assert "--mean" in refused(model)
    run("import", model, "--mean", "loc", flag, "spread", "-o", "space")

    def embed(points):
        spread, loc, _ = runtime(model, z=np.float32(points))
        return np.hstack([loc, to_std(spread)])

    j = jacobians(embed, Z)
    assert_close(computed("tensor", "space", saved("z", Z)), j.transpose(0, 2, 1) @ j, 1e-3)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (
            lambda b, z: b.BatchNormalization(z, *np.ones((4, 3)), training_mode=1, outputs=3)[0],
            ["BatchNormalization", "eval()"],
        ),
        (lambda b, z: b.Dropout(z, 0.5, True), ["Dropout", "eval()"]),
        (lambda b, z: b.Add(z, b.RandomNormalLike(z)), ["RandomNormalLike", "export the mean"]),
        (lambda b, z: b.Det(b.Hardmax(z)), ["Det, Hardmax"]),
        (lambda b, z: b.Sub(z, b.ReduceMean(z, [0])), ["ReduceMean", "batch"]),
        (lambda b, z: b.Resize(z, "", np.float32([1, 2]), mode="sinc"), ["Resize", "sinc", "linear"]),
        (lambda b, z: b.Cast(b.Cast(z, to=17), to=1), ["Cast", "8 bits"]),
        (lambda b, z: b.Mul(z, b.Cast(b.Mod(2**40 + 1, 2), to=1)), ["Mod", "past the limit"]),
        (lambda b, z: b.Mul(z, np.nan), ["NaN"]),
        (lambda b, z: b.MatMul(z, b.normal(4, 4)), ["MatMul", "(4, 4)"]),
    ],
)
def test_what_cannot_be_a_decoder_is_refused_by_name(build, words):
    b = Builder()
    message = refused(b.save(y=build(b, b.input("z", ["n", 3]))))
    assert all(word in message for word in ["decoder.onnx", *words]), message


def test_files_that_are_no_models_are_recognized():
    Path("pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n")
    assert "git lfs pull" in refused("pointer.onnx")
    with zipfile.ZipFile("model.pt", "w") as archive:
        archive.writestr("model/data.pkl", b"\x80\x02.")
    assert "torch.onnx.export" in refused("model.pt")
    assert "missing.onnx" in refused("missing.onnx")
    whole = Path(mlp()).read_bytes()
    for size in [0, 1, 40, len(whole) // 2, len(whole) - 1]:
        Path("cut.onnx").write_bytes(whole[:size])
        assert "cut.onnx" in refused("cut.onnx")


@pytest.mark.parametrize("dim", [3, 30])
def test_codes_that_cannot_fill_a_free_axis_are_refused(dim):
    b = Builder()
    b.save(mean=b.Tanh(b.input("z", ["n", 4, 5, "free"])))
    codes = saved("codes", np.ones((9, dim)))
    assert "a multiple of 20 values" in refusal("import", "decoder.onnx", "--codes", codes, "-o", "space")
