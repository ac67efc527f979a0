"""The manual's examples that need files of a special kind, which test_manual.py lacks."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from PIL import Image
from simulated_cells import simulate
from support import ROOT, Builder, blocks, run

from geodesica import Space


def commands(page):
    text = "".join(blocks(page, "text"))
    return [shlex.split(line) for line in re.findall(r"^geodesica (.*)", text.replace("\\\n", ""), re.MULTILINE)]


def test_a_folder_of_photos():
    Path("photos").mkdir()
    for i, pixels in enumerate(np.random.default_rng(0).integers(256, size=(20, 40, 50, 3), dtype=np.uint8)):
        Image.fromarray(pixels).save(f"photos/{i}.jpg")
    (fit,) = commands("pictures.md")
    run(*fit, "--epochs", 1)
    assert Space.load("space").codes.shape == (20, 16)


def test_a_10x_folder():
    (folder := Path("filtered_feature_bc_matrix")).mkdir()
    scipy.io.mmwrite(folder / "matrix.mtx", scipy.sparse.coo_matrix(np.random.default_rng(0).poisson(1, (30, 50))))
    (folder / "features.tsv").write_text("".join(f"id{i}\tgene{i}\n" for i in range(30)))
    (folder / "barcodes.tsv").write_text("".join(f"cell{i}\n" for i in range(50)))
    (fit,) = commands("sparse.md")
    run(*fit, "--epochs", 1)
    assert Space.load("cells").codes.shape == (50, 10)


def test_a_file_of_cells():
    data = simulate(200)
    data.obs["cell.type"] = data.obs["fate"].replace("A", "ADL")
    data.write_h5ad("worm.h5ad")
    fit, pseudotime, fates, trends = commands("cells.md")
    run(*fit, "--epochs", 30, "--hidden", 32)
    run(*pseudotime)
    run(*fates)
    run(*trends)
    assert np.load("times.npy").size == 200
    assert all(Path(f"{name}.png").exists() for name in ("genes", "branches", "heat"))


def test_applicants_for_a_loan():
    random = np.random.default_rng(0)
    numbers = random.integers([20, 500, 0, 0, 0, 0], [70, 9000, 50, 50, 50, 50], (300, 6))
    applicants = pd.DataFrame(numbers, columns=["age", "amount", *"abcd"]).assign(sex=random.choice(["f", "m"], 300))
    applicants.to_csv("applicants.csv", index=False)
    applicants[applicants.amount > 6000][:3].to_csv("refused.csv", index=False)
    script = """
import geodesica, pandas, sklearn.compose, sklearn.pipeline, sklearn.tree
applicants, refused = pandas.read_csv("applicants.csv"), pandas.read_csv("refused.csv")
numbers = sklearn.compose.make_column_transformer(("drop", ["sex"]), remainder="passthrough")
model = sklearn.pipeline.make_pipeline(numbers, sklearn.tree.DecisionTreeClassifier())
model.fit(applicants, (applicants.amount < 5000).map({True: "good", False: "bad"}))
"""
    script += blocks("counterfactuals.md", "py")[0]
    script += "assert (found.value.amount < 5050).all(); space.save('space')"
    subprocess.run([sys.executable, "-c", script], check=True)
    b = Builder()
    b.save("model.onnx", y=b.MatMul(b.Sub(b.input("x", ["n", 8]), 5000.0), -np.eye(8, 1, -1) / 1000))
    counterfactual, _, fairness = commands("counterfactuals.md")
    run(*counterfactual)
    assert (pd.read_csv("answers.csv").amount < 5000).all()
    assert run(*fairness)


def test_digits_on_the_way_to_a_class(digits):
    space, labels = Space.load(digits), np.load(ROOT / "examples/digits2/labels.npy")
    decoded = space.decode(space.codes).reshape(len(labels), -1)
    zero, one = (decoded[labels == label].mean(0) for label in (0, 1))
    # Of ten classes, the 7 stands for the zeros.
    weights = np.outer(zero - one, np.eye(10)[7])
    b = Builder()
    b.save("model.onnx", y=b.MatMul(b.Sub(b.input("x", ["n", 784]), (zero + one) / 2), weights))
    np.save("digits.npy", decoded[labels == 1][:2].reshape(-1, 28, 28))
    (row, _) = run(*commands("counterfactuals.md")[1])
    assert float(row["probability"]) >= 0.95
    assert Path("to_seven.png").exists()
