"""Small files that claim much."""

import io
import re
import resource
import shutil
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from support import BUILD, ROOT, Builder, saved

HUGE = 2**28
SAMPLES = ROOT / "tests/formats/samples/1"


def capped_refusal(*words):
    """With 1 GB of memory, and a second of the processor's time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    # The sanitizers reserve terabytes.
    limits = cap if BUILD.name == "release" else None
    command = [BUILD / "geodesica", *words, "--threads", "1"]
    result = subprocess.run(command, preexec_fn=limits, capture_output=True, text=True, check=False)
    assert result.returncode == 2, result.stderr
    return result.stderr


def npy(*shape):
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": "<f8", "fortran_order": True, "shape": shape})
    return file.getvalue() + bytes(64)


def npz():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", npy(HUGE, 1))
        (entry,) = archive.infolist()
    return file.getvalue().replace(
        struct.pack("<II", entry.compress_size, entry.file_size), struct.pack("<II", 2**22, 2**31 - 1)
    )


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.npy", npy(HUGE, 4), "cut short"),
        ("a.npy", npy(2**40, 2**40), "past the limit"),
        ("a.npy.gz", zlib.compress(npy(HUGE, 4), wbits=31), "cut short"),
        ("a.npz", npz(), "damaged|cannot be read"),
        ("a-idx2", struct.pack(">HBBII", 0, 14, 2, HUGE, 4), "cut short"),
    ],
    ids=["npy", "overflow", "gzip", "npz", "idx"],
)
def test_an_array_that_is_not_there_is_refused(name, contents, cause):
    Path(name).write_bytes(contents)
    assert re.search(f"{name}.*({cause})", capped_refusal("fit", name, "--dim", "1", "-o", "space"))


@pytest.mark.parametrize("side", [8000, 30000])
def test_pictures_that_are_not_there_are_refused(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    Path("pictures").mkdir()
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    for i in range(30):
        Path(f"pictures/{i}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT0") + chunk(b"IEND"))
    assert "0.png" in capped_refusal("fit", "pictures", "--dim", "1", "-o", "space")


def image(b, z):
    return b.Reshape(z, [-1, 1, 2, 2])


MODELS = {
    "fill": lambda b, z: b.Add(b.ReduceSum(b.ConstantOfShape([HUGE])), z),
    "range": lambda b, z: b.Add(b.ReduceSum(b.Range(0.0, float(HUGE), 1.0)), z),
    "outer sum": lambda b, z: b.Add(b.ReduceSum(b.Add(b.Range(0.0, 2.0**14, 1.0), b.ConstantOfShape([2**14, 1]))), z),
    "expand": lambda b, z: b.Expand(z, [1, 2**20, 2**20, 4]),
    "tile": lambda b, z: b.Tile(z, [1, HUGE]),
    "pad": lambda b, z: b.Pad(z, [0, 0, 0, HUGE // 2], mode="edge"),
    "one hot": lambda b, z: b.Add(b.ReduceSum(b.OneHot([0], HUGE, [0.0, 1.0])), z),
    "stride": lambda b, z: b.ConvTranspose(image(b, z), np.ones((1, 1, 1, 1)), strides=[2**13] * 2),
    "dilation": lambda b, z: b.Conv(image(b, z), np.ones((1, 1, 2, 2)), dilations=[2**15] * 2, pads=[2**14] * 4),
    "window": lambda b, z: b.MaxPool(image(b, z), kernel_shape=[HUGE] * 2, pads=[HUGE - 1] * 4),
    "axes": lambda b, z: b.Reshape(z, [-1] + [1] * 40),
    "loop": lambda b, z: b.Loop(HUGE, "", z, body=onnx.parser.parse_graph("g (i, go, s) => (go, s) {}")),
    "fourier": lambda b, z: b.DFT(b.Reshape(z, [-1, 4, 1]), HUGE // 16),
    "depth": lambda b, z: b.Sum(*[z] * 25000),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_computes_too_much_is_refused(name):
    b = Builder()
    b.save(mean=MODELS[name](b, b.input("z", ["n", 4])))
    assert "past the limit" in capped_refusal("import", "decoder.onnx", "-o", "space")


@pytest.mark.parametrize(("rows", "dim", "outputs"), [(2**15, 3000, 3000), (2**20, 2, 1000)])
def test_a_huge_fixed_batch_is_refused(rows, dim, outputs):
    b = Builder()
    z = b.input("z", [rows, dim])
    b.save(mean=b.Tanh(z if dim == outputs else b.MatMul(z, b.normal(dim, outputs))))
    assert f"batch of {rows} rows" in capped_refusal("import", "decoder.onnx", "-o", "space")


def test_weights_that_are_not_there_are_refused():
    b = Builder()
    model = b.model(mean=b.MatMul(b.input("z", ["n", 4]), np.ones((4, 4))))
    model.graph.initializer[0].dims[1] = HUGE
    onnx.save(model, "decoder.onnx")
    assert "bytes" in capped_refusal("import", "decoder.onnx", "-o", "space")


@pytest.mark.parametrize(
    "text",
    ["a" + ".a" * 10**5 + " = 1", "[1" + ".1" * 10**5 + "]", "a = " + "[" * 10**5],
    ids=["key", "table", "list"],
)
def test_a_deeply_nested_recipe_is_refused(text):
    Path("recipe.toml").write_text(text)
    points = saved("points", np.eye(2))
    assert "recipe.toml: line 1" in capped_refusal("tensor", points, points, "--metric", "recipe.toml", "-o", "g.npy")


def edited(folder, old, new):
    shutil.copytree(SAMPLES / folder, folder)
    (manifest,) = Path(folder).glob("*.toml")
    manifest.write_text(re.sub(old, new, manifest.read_text()))
    return folder


def test_shards_that_claim_a_huge_matrix_are_refused():
    shards = [edited(name, r"columns = \d+", f"columns = {HUGE}") for name in ("shard1", "shard2")]
    assert "the shards hold 16 of" in capped_refusal("merge", *shards, "-o", "d.npy")


@pytest.mark.parametrize("shape", ["2000000000", "[1, 2000000000]", "[2000000000, 1]"])
def test_a_flow_that_claims_huge_observations_is_refused(shape):
    shutil.copytree(ROOT / "tests/formats/samples/4/flow", "flow")
    manifest = Path("flow/flow.toml")
    manifest.write_text(manifest.read_text().replace("\nshape = [1, 3]", f"\nshape = {shape}"))
    assert "flow.toml" in capped_refusal("flow", "check", "flow")


def test_a_stored_folder_names_no_file_outside_itself():
    shutil.copy(SAMPLES / "space/decoder.onnx", "other.onnx")
    assert "outside the stored folder" in capped_refusal("info", edited("space", "decoder.onnx", "../other.onnx"))
