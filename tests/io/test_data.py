"""Data in every form gives the same rows and labels."""

import csv
import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import call, refusal, run, saved

IMAGES = np.random.default_rng(0).integers(256, size=(6, 4, 5), dtype=np.uint8)
ROWS = IMAGES.reshape(6, -1)
LABELS = ["0", "0", "1", "1", "2", "2"]


def read(*words):
    run("import", "--data", *words, "-o", "space")
    labels = Path("space/labels.csv")
    rows = csv.DictReader(labels.read_text().splitlines()) if labels.exists() else []
    return np.load("space/codes.npy").tolist(), [row["label"][1:] for row in rows]


def idx(array, code=8):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


@pytest.mark.parametrize(("code", "dtype"), [(8, "u1"), (11, ">i2"), (12, ">i4"), (13, ">f4"), (14, ">f8")])
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_idx_files(code, dtype, suffix):
    pack = gzip.compress if suffix else bytes
    Path("images" + suffix).write_bytes(pack(idx(IMAGES.astype(dtype), code)))
    Path("labels" + suffix).write_bytes(pack(idx(np.uint8(LABELS))))
    assert read("images" + suffix, "--labels", "labels" + suffix) == (ROWS.tolist(), LABELS)
    assert read("images" + suffix, "--labels", "labels" + suffix, "--classes", "0,2")[0] == ROWS[[0, 1, 4, 5]].tolist()
    Path("cut" + suffix).write_bytes(Path("images" + suffix).read_bytes()[:-9])
    assert "cut short" in refusal("import", "--data", "cut" + suffix, "-o", "space")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_files(save):
    names = ["é", "é", "a b", "a b", "猫", "猫"]
    save("one.npz", IMAGES)
    save("usual.npz", X=IMAGES, y=names)
    save("other.npz", a=np.asfortranarray(IMAGES), b=np.int64(LABELS))
    assert read("one.npz") == (ROWS.tolist(), [])
    assert read("usual.npz") == (ROWS.tolist(), names)
    assert read("other.npz:a", "--label-column", "b") == (ROWS.tolist(), LABELS)
    assert "other.npz:NAME" in refusal("import", "--data", "other.npz", "-o", "space")
    assert "holds text" in refusal("import", "--data", "usual.npz:y", "-o", "space")


def test_a_folder_of_pictures():
    for i, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        Path("pictures", label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"pictures/{label}/{i}.{'PNG' if i else 'png'}")
    Path("pictures/0/._0.png").write_text("macOS")
    Path("pictures/notes.txt").write_text("text")
    assert read("pictures") == (ROWS.tolist(), LABELS)
    Image.new("RGB", (16, 9), (200, 100, 0)).save("pictures/2/z.jpg", quality=100)
    assert "2/z.jpg is 16 × 9" in refusal("import", "--data", "pictures", "-o", "space")
    np.testing.assert_allclose(read("pictures", "--image-size", 2)[0][-1], [200, 100, 0] * 4, atol=2)
    Path("pictures/1/bad.png").write_text("text")
    assert "1/bad.png" in refusal("import", "--data", "pictures", "-o", "space")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,a,kind,b\n7,1.5,cat 1,2\n8,3,dog,4\n", ["--label-column", "kind"]),
        ("name\tKind\ta\tb\nTom\tcat 1\t1.5\t2\nRex\tdog\t3\t4\n", ["--label-column", "kind"]),
        ('\ufeffPets 2024\r\n\r\n"a";"b";"Label"\r\n1,5;2;cat 1\r\n3;4;dog\r\n;;\r\n', []),
        (",0,1,label\n0,1.5,2,cat 1\n1,3,4,dog\n", []),
        ("1.5,2,cat 1\n3,4,dog\n", ["--label-column", 3]),
        ("a,b,kind\nr1,1.5,2,cat 1\nr2,3,4,dog\n", ["--label-column", "kind"]),
        ("a,site,b,sample_id,label\n1.5,x,2,5,cat 1\n3,,4,6,dog\n", ["--ignore-column", "site"]),
        ("a,site,b,label,Remarks\n1.5,x,2,cat 1\n3,,4,dog,checked\n", []),
    ],
)
def test_tables_with_ids_and_labels(text, words):
    Path("table.csv").write_text(text)
    assert read("table.csv", *words) == ([[1.5, 2], [3, 4]], ["cat 1", "dog"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n4,,6\n", "line 3, column 2 ('b'): an empty cell"),
        ("a,b,c\n1,2,3\n4,5,\n", "line 3, column 3 ('c'): an empty cell"),
        ("a,b,c\nNA,2,3\n4,5,6\n", "line 2, column 1 ('a'): 'NA'"),
        ("a,b,c\n1,2,\n4,5,6\n", "line 2, column 3"),
        ("a,b,c\n1,2,cat\n4,5,dog\n", "--label-column"),
        ("#DIV/0!,2\n4,5\n6,7\n", "line 1, column 1: '#DIV/0!'"),
        ("a,b\n#WERT!,2\n4,5\n6,7\n", "line 2, column 1 ('a'): '#WERT!'"),
        ("a,b,label\n1,unknown,cat\n4,5,dog\n", "line 2, column 2 ('b'): 'unknown'"),
        ("a,b,label\n1,,cat\n4,,dog\n", "line 2, column 2 ('b'): an empty cell"),
        ("a,b,label\n1,2,cat\n4,5,\n", "line 3, column 3 ('label'): the label is missing"),
    ],
)
def test_a_bad_cell_is_named_by_row_and_column(text, message):
    Path("table.csv").write_text(text)
    assert message in refusal("fit", "table.csv", "--dim", 1, "-o", "space")


@pytest.mark.parametrize("text", ["sep=;\nlabel\ncat\nCat\n", "Remarks,Label,x\n,cat,1\nseen,Cat\n"])
def test_a_file_of_labels_may_hold_more_and_look_alikes_get_a_note(text):
    Path("labels.csv").write_text(text)
    words = [saved("x", np.eye(2)), "--labels", "labels.csv"]
    assert read(*words)[1] == ["cat", "Cat"]
    assert "labels.csv, 'cat' and 'Cat'" in call("import", "--data", *words, "-o", "space").stderr


@pytest.mark.parametrize("names", [("école", "ÉCOLE"), ("cat", "\uff43\uff41\uff54"), ("Straße", "STRASSE.")])
def test_look_alikes_are_found_in_any_script(names):
    Path("labels.csv").write_text("\n".join(["label", *names]))
    told = call("import", "--data", saved("x", np.eye(2)), "--labels", "labels.csv", "-o", "space").stderr
    assert "'{}' and '{}' are kept apart".format(*names) in told
