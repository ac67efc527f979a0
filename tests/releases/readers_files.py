"""The files that the manuals take their reader to have, all tiny."""

import gzip
import struct
from pathlib import Path

import anndata
import numpy as np
import pandas
import scipy.io
import scipy.sparse
from PIL import Image
from support import ROOT, Builder, runtime


def write_readers_files():
    """Into the current folder."""
    random = np.random.default_rng(0)
    Path("examples").symlink_to(ROOT / "examples")
    write_models()
    write_latent_points(random)
    write_pictures(random)
    write_tables(random)
    write_cells(random)


def write_models():
    def picture(b, z):
        hidden = b.Tanh(b.Gemm(z, b.normal(2, 8), b.normal(8)))
        return b.Reshape(b.Gemm(hidden, b.normal(8, 64)), [-1, 8, 8])

    # From two latents to 8 × 8 values between 0 and 1.
    b = Builder()
    b.save("decoder.onnx", mean=b.Sigmoid(picture(b, b.input("z", ["n", 2]))))
    b = Builder()
    z = b.input("z", ["n", 2])
    b.save("noisy.onnx", mean=b.Sigmoid(picture(b, z)), std=b.Mul(b.Sigmoid(picture(b, z)), 0.1))

    # Its outputs have no usual names, and it has a second input.
    b = Builder()
    scores = picture(b, b.Add(b.input("code", ["n", 2]), b.input("condition", ["n", 2])))
    b.save("conditional.onnx", scores=scores, positive=b.Exp(scores))

    # From longitude and latitude to the unit sphere, so that lengths are angles.
    b = Builder()
    longitude, latitude = b.Split(b.input("z", ["n", 2]), axis=1, num_outputs=2, outputs=2)
    x, y = (b.Mul(b.Cos(latitude), part) for part in (b.Cos(longitude), b.Sin(longitude)))
    b.save("globe.onnx", mean=b.Concat(x, y, b.Sin(latitude), axis=1))

    # Class 1 is likelier where a picture's latent point, or a row's first number, is further to the right.
    codes = np.random.default_rng(0).uniform(-1, 1, (200, 2)).astype(np.float32)
    pixels = np.c_[runtime("decoder.onnx", z=codes)[0].reshape(-1, 64), np.ones(200)]
    slope = np.linalg.lstsq(pixels, 4 * codes[:, :1] * [-1, 1], rcond=0.01)[0].astype(float)
    b = Builder()
    b.save("model.onnx", p=b.Softmax(b.Gemm(b.Flatten(b.input("x", ["n", 8, 8])), slope[:-1], slope[-1])))
    b = Builder()
    b.save("lender.onnx", p=b.Softmax(b.Gemm(b.input("x", ["n", 7]), np.outer(np.eye(7)[0], [0, 0.2]), [0.0, -10.0])))


def write_latent_points(random):
    codes = random.uniform(-1, 1, (60, 2))
    labels = np.digitize(codes[:, 0], [-0.3, 0.3])
    arrays = {
        "codes": codes,
        "labels": labels,
        "points": codes[:12] / 2,
        "point": codes[:1] / 2,
        "weights": np.ones(12),
    }
    arrays |= {"pairs": codes[:6].reshape(3, 2, 2) / 2, "starts": codes[:3] / 2, "vectors": np.full((3, 2), 0.1)}
    # On the globe, these two are 1.0467 apart, and the straight line is 1.1147 long.
    arrays["places"] = [[[-0.8, 0.8], [0.8, 0.8]]]
    arrays["images"] = runtime("decoder.onnx", z=codes.astype(np.float32))[0] + random.normal(0, 0.01, (60, 8, 8))
    arrays["images"] = arrays["images"].clip(0, 1)
    arrays |= {"centers": arrays["images"][:2].reshape(2, 64), "examples": arrays["images"][labels == 2]}
    arrays |= {"some_images": arrays["images"][labels == 0][:2], "umap": codes[:, ::-1], "ages": codes[:, 0]}
    arrays |= {"projection": random.normal(size=(4, 64)) / 8, "matrices": [np.eye(4), 2 * np.eye(4)]}
    arrays |= {"diagonals": np.ones((2, 4)), "triplets": random.permutation(60).reshape(20, 3)}
    for name, values in arrays.items():
        np.save(name, values)
    np.savetxt("labels.csv", labels, "%d")
    np.savetxt("points.csv", codes, delimiter=",")


def write_pictures(random):
    pixels, labels = (
        (np.load("images.npy") * 765 - 255).clip(0, 255).astype(np.uint8),
        np.load("labels.npy").astype(np.uint8),
    )
    for name, array in ("images-idx3-ubyte.gz", pixels), ("labels-idx1-ubyte.gz", labels):
        header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        Path(name).write_bytes(gzip.compress(header + array.tobytes()))
    np.savez("images.npz", x=pixels, y=labels, other=pixels[::-1], kinds=random.permutation(labels))
    for i, picture in enumerate(pixels[:12]):
        file = Path("photos", ("cats", "dogs")[i % 2], f"{i}.{'png' if i < 6 else 'jpg'}")
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(file)


def write_tables(random):
    a, b = random.normal(size=(2, 60))
    flowers = pandas.DataFrame({"a": a, "b": b, "c": a * b, "species": np.where(a > 0, "iris", "rose")})
    for name in ("flowers.csv", "flowers.csv.gz"):
        flowers.to_csv(name, index=False)
    flowers[:5].to_csv("new.csv", index=False)
    flowers[["a", "b", "c"]].to_csv("years.csv", sep=";", decimal=",", header=["2019", "2020", "2021"], index=False)

    numbers = {"income": (10, 90), "age": (20, 70), "amount": (500, 8000)}
    applicants = pandas.DataFrame({name: random.integers(*ends, 80) for name, ends in numbers.items()})
    applicants["sex"], applicants["housing"] = random.choice(["f", "m"], 80), random.choice(["own", "rent"], 80)
    applicants.to_csv("applicants.csv", index=False)
    applicants[applicants["income"] < 40][:2].to_csv("refused.csv", index=False)

    links = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bird", "animal")]
    links += [(f"n{i}", f"n{i // 2}" if i > 1 else "bird") for i in range(1, 32)]
    Path("edges.tsv").write_text("".join(f"{child}\t{parent}\n" for child, parent in links))
    Path("downward.csv").write_text("".join(f"{parent},{child}\n" for child, parent in links))
    Path("more.tsv").write_text("puppy\tdog\n")
    Path("names.txt").write_text("".join(f"row{i}\n" for i in range(20)))
    gaps = np.hypot(a[:20, None] - a[:20], b[:20, None] - b[:20])

    theta = random.uniform(-1, 1, (700, 2))
    sets = random.normal(theta[:, None], 0.3, (700, 6, 2))
    arrays = {"gaps": gaps, "similarities": np.exp(-gaps), "data": theta[:60], "theta": theta, "x": sets[:, 0]}
    arrays |= {"observation": [0, 0], "sets": sets[:60], "set": sets[0], "bounds": [[-1, 1], [-2, 2]]}
    arrays |= {"gappy": np.where(random.random((60, 2)) < 0.1, np.nan, sets[:60, 0]), "simulated": sets[:60, 0]}
    for name, values in arrays.items():
        np.save(name, values)
    pandas.DataFrame({"model": np.where(theta[:60, 0] > 0, "effect", "none")}).to_csv("models.csv", index=False)


def write_cells(random):
    age = np.linspace(0, 1, 60)
    counts = random.poisson(np.exp(2 + np.outer(age, random.normal(size=12)))).astype(np.float32)
    np.save("counts", counts)
    sparse = scipy.sparse.csr_matrix(counts)
    scipy.sparse.save_npz("counts.npz", sparse)
    scipy.io.mmwrite("counts.mtx", sparse)

    cells, genes = [f"cell{i}" for i in range(60)], [f"gene{i}" for i in range(12)]
    Path("10x").mkdir()
    scipy.io.mmwrite("10x/matrix.mtx", sparse.T)
    Path("10x/barcodes.tsv").write_text("".join(f"{cell}\n" for cell in cells))
    Path("10x/features.tsv").write_text("".join(f"id{gene}\t{gene}\tGene Expression\n" for gene in genes))

    obs = {"embryo.time": age, "cell.type": np.where(age > 0.5, "ADL", "young"), "batch": ["a", "b"] * 30}
    obs, var = pandas.DataFrame(obs, cells), pandas.DataFrame(index=genes)
    anndata.AnnData(sparse, obs, var, layers={"counts": sparse}).write_h5ad("worm.h5ad")
