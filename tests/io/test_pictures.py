"""Pictures are read as Pillow shows them, and reach a decoder in its own form."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import Builder, assert_close, call, column, refusal, run, runtime, saved

RANDOM = np.random.default_rng(0)
RGBA = RANDOM.integers(256, size=(4, 6, 4), dtype=np.uint8)
CODES = RANDOM.normal(size=(40, 2))


@pytest.fixture(autouse=True)
def folder(in_scratch_folder):
    Path("pictures").mkdir()


def read(*words):
    result = call("import", "--data", "pictures", *words, "-o", "read")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("\n") <= 1
    return np.load("read/codes.npy"), result.stderr


def test_16_bits_keep_their_low_byte_beside_8_bits():
    deep = RANDOM.integers(65536, size=(4, 6), dtype=np.uint16)
    Image.fromarray(deep).save("pictures/a.png")
    Image.fromarray(RGBA[..., 0]).save("pictures/b.png")
    rows, note = read()
    assert np.round(257 * rows[0]).tolist() == deep.ravel().tolist()
    assert rows[1].tolist() == RGBA[..., 0].ravel().tolist()
    assert "1 of 16 bits" in note
    Image.fromarray(np.full((9, 9), 1000, np.uint16)).save("pictures/a.png")
    np.testing.assert_allclose(257 * read("--image-size", 3)[0][0], 1000, atol=0.01)


def test_16_bits_with_colour_and_transparency():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    # Pillow cannot write these.
    pixels = RANDOM.integers(65536, size=(1, 5, 4)).astype(">u2")
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 5, 1, 16, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(b"\0" + pixels.tobytes()),
    ]
    Path("pictures/a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [*chunks, b"IEND"])))
    opacity = pixels[..., 3:] / 65535
    expected = pixels[..., :3] * opacity + 65535 * (1 - opacity)
    np.testing.assert_allclose(257 * read()[0][0], expected.ravel(), atol=0.51)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "L", "RGB"])
def test_transparency_is_laid_on_white(mode):
    picture = Image.fromarray(RGBA).quantize(8) if mode == "P" else Image.fromarray(RGBA).convert(mode)
    # Without a channel for it, one colour is named as transparent.
    picture.save("pictures/a.png", **({"transparency": picture.getpixel((0, 0))} if mode in ("L", "RGB") else {}))
    shown = Image.alpha_composite(
        Image.new("RGBA", picture.size, "white"), Image.open("pictures/a.png").convert("RGBA")
    )
    rows, note = read()
    np.testing.assert_allclose(rows[0], np.ravel(shown.convert("L" if "L" in mode else "RGB")), atol=1)
    assert "laid on white" in note


def test_a_drawing_in_one_colour_on_transparent_stays_visible():
    ink = RGBA[..., 3]
    for name, level in (("black", 0), ("white", 255)):
        Image.fromarray(np.dstack([np.full_like(ink, level), ink])).save(f"pictures/{name}.png")
    rows, note = read()
    assert rows.tolist() == [(255 - ink).ravel().tolist(), ink.ravel().tolist()]
    assert "1 white on transparent, laid on black" in note


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("order", "<>")
def test_every_exif_orientation_is_turned_upright(suffix, order):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif.endian, exif[0x0112] = order, orientation
        stored = RGBA[..., :3].swapaxes(0, 1) if orientation >= 5 else RGBA[..., :3]
        Image.fromarray(stored).save(f"pictures/{orientation}.{suffix}", exif=exif, quality=100, subsampling=0)
    shown = [np.ravel(ImageOps.exif_transpose(Image.open(file))) for file in sorted(Path("pictures").iterdir())]
    rows, note = read()
    np.testing.assert_array_equal(rows, shown)
    assert "7 turned upright" in note


def jpeg(mode="RGB", **options):
    pixels = np.random.default_rng(1).integers(256, size=(24, 40, 4), dtype=np.uint8)
    Image.frombytes("CMYK", (40, 24), pixels.tobytes()).convert(mode).save(buffer := io.BytesIO(), "JPEG", **options)
    return buffer.getvalue()


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_has_pillows_pixels_however_it_is_coded(mode):
    files = [jpeg(mode), jpeg(mode, progressive=True), jpeg(mode, restart_marker_blocks=1), jpeg(mode) + b"more"]
    files.append(jpeg(mode).replace(b"\xff\xda", b"\0\0\xff\xda"))  # Some cameras pad their segments.
    for i, file in enumerate(files):
        Path(f"pictures/{i}.jpg").write_bytes(file)
    shown = [np.ravel(Image.open(io.BytesIO(file)).convert("L" if mode == "L" else "RGB")) for file in files]
    np.testing.assert_allclose(read()[0], shown, atol=mode == "CMYK")


def test_a_damaged_jpeg_is_refused_by_name():
    whole = jpeg()
    counts = whole.index(b"\xff\xc4") + 5  # Of a Huffman table's codes of each length.
    overfull = whole[:counts] + bytes([3, 1, 2]) + whole[counts + 3 :]
    unquantized = whole.replace(b"\xff\xdb", b"\xff\xfe")  # Those tables become comments.
    for damaged in (overfull, unquantized, whole[:-200], whole[:-200] + whole[-2:], whole[:30]):
        Path("pictures/a.jpg").write_bytes(damaged)
        message = refusal("import", "--data", "pictures", "-o", "read")
        assert "a.jpg" in message and "save it again" in message


def test_files_that_are_left_out_are_told():
    Image.fromarray(RGBA[..., :3]).save("pictures/a.png")
    assert read()[1] == ""
    Image.fromarray(RGBA[..., :3]).save("pictures/b.bmp")
    assert "left out: 1 other file(s), such as b.bmp" in read()[1]


def picture_space(shape, black=0.0, white=1.0):
    """Gives its first three outputs, from 0 to 255."""
    b = Builder()
    levels = b.Sigmoid(b.MatMul(b.input("z", ["n", 2]), 2 * b.normal(2, np.prod(shape))))
    b.save(mean=b.Reshape(b.Add(b.Mul(levels, float(white - black)), float(black)), [-1, *shape]))
    run("import", "decoder.onnx", "--codes", saved("codes", CODES), "-o", "space")
    return np.round((runtime("decoder.onnx", z=np.float32(CODES[:3]))[0] - black) * (255 / (white - black)))


def encoded(*words):
    result = call("encode", "space", *words, "-o", "z.npy")
    assert result.returncode == 0, result.stderr
    return np.load("z.npy"), result.stderr


@pytest.mark.parametrize(("black", "white"), [(0, 1), (-1, 1), (0, 255), (0, 65535)])
@pytest.mark.parametrize("shape", [(3, 4, 6), (4, 6, 3), (1, 4, 6), (25,)])
def test_pictures_get_the_range_and_the_channel_order_of_the_decoder(shape, black, white):
    frames = picture_space(shape, black, white).astype(np.uint8)
    frames = frames.reshape(3, 5, 5) if len(shape) == 1 else np.moveaxis(frames, 1, -1) if shape[0] < 4 else frames
    for i, frame in enumerate(frames):
        Image.fromarray(frame.squeeze()).save(f"pictures/{i}.png")
    codes, note = encoded("pictures")
    np.testing.assert_allclose(codes, CODES[:3], atol=0.05)
    assert (f"to the range {black} to {white}" in note) == (white != 255)
    assert ("to (3, 4, 6)" in note) == (shape[0] == 3)
    if white <= 255:
        assert encoded(saved("bytes", frames))[0].tolist() == codes.tolist()


@pytest.mark.parametrize(("shape", "mode", "other"), [((4, 6), "L", "RGB"), ((3, 4, 6), "RGB", "L")])
def test_pictures_get_the_channels_of_the_decoder_also_when_imported(shape, mode, other):
    picture_space(shape)
    picture = Image.fromarray(RGBA).convert(other)
    picture.save("pictures/a.png")
    run("import", "decoder.onnx", "--data", "pictures", "--no-std", "--keep-data", "-o", "space")
    expected = np.atleast_3d(picture.convert(mode)).transpose(2, 0, 1).reshape(1, *shape)
    np.testing.assert_allclose(255 * np.load("space/data.npy"), expected, atol=0.51)


def test_the_pictures_of_a_recipe_are_converted_too():
    frames = picture_space((3, 4, 6), -1, 1)
    for i, frame in enumerate(frames):
        Image.fromarray(np.moveaxis(frame, 0, -1).astype(np.uint8)).save(f"pictures/{i}.png")
    tensors = []
    for data in (saved("x", frames / 127.5 - 1), "pictures"):
        Path("recipe.toml").write_text(f'[[term]]\nkind = "cost"\ndata = "{data}"\nbandwidth = 2\nstrength = 9\n')
        result = call("tensor", "space", "codes.npy", "--metric", "recipe.toml", "-o", "g.npy")
        assert result.returncode == 0, result.stderr
        assert result.stderr.count("converted for the decoder") == (data == "pictures")
        tensors.append(np.load("g.npy"))
    assert_close(*tensors, 1e-4)


def test_pictures_of_another_size_are_refused_with_the_cure():
    Image.fromarray(RGBA[..., 0]).save("pictures/a.png")
    picture_space((3, 5, 5))
    assert "give --image-size 5" in refusal("encode", "space", "pictures", "-o", "z.npy")
    picture_space((6, 4))
    assert "bring them to 4 × 6" in refusal("encode", "space", "pictures", "-o", "z.npy")


def test_masks_of_0_and_1_keep_their_units():
    masks = picture_space((4, 6)) > 127
    assert encoded(saved("bytes", masks.astype(np.uint8)))[0].tolist() == encoded(saved("x", 1.0 * masks))[0].tolist()


@pytest.mark.parametrize("white", [1, 255])
def test_a_bernoulli_space_takes_pictures_in_the_units_of_its_training_data(white):
    frames = picture_space((8, 8)).astype(np.uint8)
    for i, frame in enumerate(frames):
        Image.fromarray(frame).save(f"pictures/{i}.png")
    data = saved("x", np.concatenate([frames, 0 * frames, 0 * frames + 255]) / 255 * white)
    run("fit", data, "--likelihood", "bernoulli", "--dim", 2, "--hidden", 4, "--epochs", 2, "-o", "space")
    np.testing.assert_allclose(encoded("pictures")[0], np.load("space/codes.npy")[:3], atol=1e-4)
    errors = column(run("encode", "space", "pictures", "-o", "z.npy"), "error")
    run("decode", "space", "z.npy", "-o", "back.npy")
    np.testing.assert_allclose(errors, white * np.linalg.norm(np.load("back.npy") - frames / 255, axis=(1, 2)), 1e-3)


def test_input_far_outside_the_outputs_is_never_plainly_converged():
    frames = picture_space((4, 6))
    data = saved("x", frames / [[[255]], [[1]], [[255]]])
    statuses = [row["status"] for row in run("encode", "space", data, "-o", "z.npy", status=3)]
    assert statuses == ["converged", "out_of_range", "converged"]
    for words in (["encode", "space", data, "-o", "z.npy"], ["import", "decoder.onnx", "--data", data, "-o", "other"]):
        assert "far outside the decoder's outputs" in call(*words).stderr


@pytest.mark.parametrize("likelihood", ["gaussian", "poisson", "negative-binomial"])
def test_noise_that_a_decoder_cannot_explain_is_in_range_and_other_units_are_not(likelihood):
    noise = np.random.default_rng(0).poisson(0.3, (400, 20))
    run("fit", saved("x", noise), "--likelihood", likelihood, "--dim", 1, "--hidden", 4, "--epochs", 20, "-o", "space")
    assert encoded("x.npy")[1] == ""
    rows = run("encode", "space", saved("y", 100 * noise[:2] + 100), "-o", "z.npy", status=3)
    assert {row["status"] for row in rows} == {"out_of_range"}


def test_an_outlier_of_the_training_data_is_in_range():
    rows = np.random.default_rng(0).normal(size=(400, 20))
    rows[7, 3] = 300
    run("fit", saved("x", rows), "--dim", 1, "--hidden", 4, "--epochs", 2, "-o", "space")
    assert encoded("x.npy")[1] == ""
