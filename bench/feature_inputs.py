"""The inputs of bench/features.py, made from a seed. Each grows with `scale`, which is 1 at a usual size."""

import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas
import scipy.sparse
import torch
from PIL import Image
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

import geodesica
from geodesica import Classifier, Flow, Hierarchy, Similarity, Space, cells

made = functools.cached_property


def prior(count: int) -> np.ndarray:
    return np.random.default_rng(count).normal(size=(count, 3))


def simulate(theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.c_[theta, theta**2] + 0.3 * rng.normal(size=(len(theta), 6))


class Inputs:
    """Arrays and models are attributes. `file` gives the same as files, for the command line."""

    def __init__(self, scale: int, folder: Path, seed: int) -> None:
        self.scale, self.folder, self.seed = scale, folder, seed
        self.rows = 2000 * scale
        self.out = folder / "out"

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    @made
    def labels(self) -> np.ndarray:
        return self.random(0).integers(4, size=self.rows)

    @made
    def table(self) -> np.ndarray:
        """Four classes on a curved surface with five factors, in 40 columns."""
        fixed, random = self.random(1), self.random(2)
        factors = 1.5 * fixed.normal(size=(4, 5))[self.labels] + random.normal(size=(self.rows, 5))
        values = np.tanh(factors @ fixed.normal(size=(5, 32)) / 3) @ fixed.normal(size=(32, 40)) / 4
        return (values + 0.05 * random.normal(size=values.shape)).astype("f4")

    @made
    def frame(self) -> pandas.DataFrame:
        """Twelve correlated numbers and four categories."""
        columns = {f"x{j}": np.round(50.0 * self.table[:, j].astype(float) + 300, 1) for j in range(12)}
        letters = np.array(list("abcd"))
        return pandas.DataFrame(
            columns | {f"c{j}": letters[np.digitize(self.table[:, j], [-0.6, 0, 0.6])] for j in range(12, 16)}
        )

    @made
    def refused(self) -> pandas.DataFrame:
        return self.frame[self.decide(self.frame)[:, 1] < 0.5][: 50 * self.scale]

    def decide(self, frame: pandas.DataFrame) -> np.ndarray:
        score = (frame["x0"] + frame["x1"]).to_numpy() - 600 - 50 * self.middle
        return 1 / (1 + np.exp(np.c_[score, -score] / 20))

    @made
    def middle(self) -> float:
        return float(np.median(self.table[:, :2].sum(1)))

    @made
    def pictures(self) -> np.ndarray:
        """Grey Gaussian blobs of 28 × 28, of any place and of any width along each axis."""
        middles, widths = (self.random(3).uniform(*ends, (2, self.rows, 1)) for ends in ((9, 19), (2, 5)))
        down, across = np.exp(-(((np.arange(28) - middles) / widths) ** 2))
        return (255 * down[:, :, None] * across[:, None]).astype("u1")

    @made
    def adata(self) -> anndata.AnnData:
        """Counts of 300 genes along a stem that parts into two branches."""
        random = self.random(4)
        time, branch = np.sort(random.random(self.rows)), random.integers(2, size=self.rows)
        late = np.maximum(time - 0.4, 0)
        rates = np.exp(np.c_[time, late * branch, late * (1 - branch)] @ self.random(5).normal(0, 1.5, (3, 300)) - 1)
        ends = pandas.Categorical.from_codes(np.where(time > 0.9, branch, -1), ["left", "right"])
        obs = pandas.DataFrame({"end": ends}, [f"cell{i}" for i in range(self.rows)])
        return anndata.AnnData(scipy.sparse.csr_matrix(random.poisson(rates).astype("f4")), obs)

    @made
    def edges(self) -> list[tuple[str, str]]:
        return [(f"n{i}", f"n{int(share * i / 2)}") for i, share in enumerate(self.random(6).random(self.rows)) if i]

    @made
    def simulations(self) -> tuple[np.ndarray, np.ndarray]:
        theta = prior(self.rows)
        return theta, simulate(theta, self.random(7))

    @made
    def points(self) -> np.ndarray:
        return self.random(8).normal(size=(self.rows, 8))

    @made
    def decoder(self) -> torch.nn.Module:
        torch.manual_seed(self.seed)
        return torch.nn.Sequential(torch.nn.Linear(8, 128), torch.nn.Tanh(), torch.nn.Linear(128, 40)).eval()

    @made
    def codes(self) -> np.ndarray:
        return np.array(self.space.codes)

    @made
    def plane_codes(self) -> np.ndarray:
        return np.array(self.plane.codes)

    @made
    def hierarchy(self) -> Hierarchy:
        return Hierarchy.load(self.file("hierarchy"))

    @made
    def flow(self) -> Flow:
        return Flow.load(self.file("flow"))

    @made
    def classifier(self) -> Classifier:
        return Classifier.load(self.file("classifier"))

    @made
    def similarity(self) -> Similarity:
        return Similarity.load(self.file("similarity"))

    # A space is opened anew each time, so that what it builds on its first use is timed.
    @property
    def space(self) -> Space:
        return Space.load(self.file("space"))

    @property
    def plane(self) -> Space:
        return Space.load(self.file("plane"))

    @property
    def cell_space(self) -> Space:
        return Space.load(self.file("cell_space"))

    @property
    def frame_space(self) -> Space:
        return Space.load(self.file("frame_space"))

    @property
    def picture_space(self) -> Space:
        return Space.load(self.file("picture_space"))

    def some(self, count: int, skip: int = 0, of: str = "codes") -> np.ndarray:
        """`count` times the scale, after `skip` such lots."""
        return np.asarray(getattr(self, of)[skip * count * self.scale :][: count * self.scale])

    def file(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            with warnings.catch_warnings(action="ignore"):
                self.writers()[name](path)
        return path

    def write_photos(self, folder: Path) -> None:
        folder.mkdir()
        for i in range(40 * self.scale):
            coarse = Image.fromarray(self.random(i).integers(256, size=(48, 64, 3), dtype="u1"))
            coarse.resize((1024, 768), Image.Resampling.BILINEAR).save(folder / f"{i}.jpg")

    def write_lender(self, path: Path) -> None:
        values = pandas.get_dummies(self.frame).to_numpy("f4")
        model = LogisticRegression(solver="liblinear").fit(values, self.decide(self.frame)[:, 1] > 0.5)
        path.write_bytes(to_onnx(model, values[:1]).SerializeToString())

    def write_model(self, path: Path) -> None:
        model = LogisticRegression().fit(self.table, self.labels)
        path.write_bytes(to_onnx(model, self.table[:1]).SerializeToString())

    def writers(self) -> dict[str, Callable[[Path], Any]]:
        arrays: dict[str, Callable[[], Any]] = {
            "table": lambda: self.table,
            "labels": lambda: self.labels,
            "codes": lambda: self.codes,
            "points": lambda: self.points,
            "few": lambda: self.some(20),
            "some": lambda: self.some(100),
            "steps": lambda: 0.3 * self.some(100, 1),
            "ten": lambda: self.codes[-10:],
            "pairs": lambda: np.stack([self.some(100), self.some(100, 1)], 1),
            "flat": lambda: self.some(100, 0, "plane_codes"),
            "rows": lambda: self.some(10, 0, "table"),
            "theta": lambda: self.simulations[0],
            "x": lambda: self.simulations[1],
            "seen": lambda: self.simulations[1][0],
        }
        models: dict[str, Callable[[], Any]] = {
            "space": lambda: Space.fit(self.table, 8, self.labels),
            "plane": lambda: Space.fit(self.table, 2, self.labels),
            "cell_space": lambda: cells.fit(self.adata, label_column="end"),
            "frame_space": lambda: Space.fit(self.frame, 6, categorical="auto"),
            "picture_space": lambda: Space.fit(self.pictures, 4, epochs=-(-10 // self.scale)),
            "hierarchy": lambda: Hierarchy.fit(self.edges, epochs=2),
            "flow": lambda: Flow.fit(*self.simulations, epochs=2),
            "choice": lambda: Flow.from_models(dict.fromkeys("ab", (prior, simulate)), 500, epochs=2),
            "classifier": lambda: Classifier.fit(self.table, self.labels, epochs=2),
            "similarity": lambda: Similarity.fit(self.table, self.labels, epochs=2),
        }

        def save_array(path: Path) -> None:
            np.save(path, arrays[path.stem]())

        def save_model(path: Path) -> None:
            models[path.name]().save(path)

        return {
            **{f"{name}.npy": save_array for name in arrays},
            **dict.fromkeys(models, save_model),
            "frame.csv": lambda path: self.frame.to_csv(path, index=False),
            "refused.csv": lambda path: self.refused.to_csv(path, index=False),
            "large.csv": lambda path: (
                pandas.DataFrame(np.tile(self.table, (10, 1))).add_prefix("x").to_csv(path, index=False)
            ),
            "edges.tsv": lambda path: path.write_text("".join(f"{a}\t{b}\n" for a, b in self.edges)),
            "decoder.onnx": lambda path: path.write_bytes((self.file("space") / "decoder.onnx").read_bytes()),
            "lender.onnx": self.write_lender,
            "model.onnx": self.write_model,
            "photos": self.write_photos,
            "shard": lambda path: geodesica.Manifold.named("euclidean:8").save_shard(
                path, 0, 1, self.some(100, 0, "points")
            ),
        }
