"""Small decoders of many kinds, made from a seed. Each is a folder with a space, pairs of its codes and a recipe."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from program import fashion, geodesica
from simulated_cells import simulate
from sklearn import datasets
from torch import nn

PAIRS = 30


class Abs(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.abs()


class Sin(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.sin()


def export(decoder: nn.Sequential, file: Path) -> None:
    """A chain of dense layers and activations, as ONNX."""
    nodes, weights = [], []
    for i, layer in enumerate(decoder):
        inputs, output = [f"h{i}" if i else "z"], f"h{i + 1}" if i + 1 < len(decoder) else "mean"
        for name, values in layer.named_parameters():
            weights.append(numpy_helper.from_array(values.detach().numpy(), f"{name}{i}"))
            inputs.append(f"{name}{i}")
        dense = isinstance(layer, nn.Linear)
        operator = "Gemm" if dense else type(layer).__name__.replace("ReLU", "Relu")
        slope = getattr(layer, "negative_slope", None)
        nodes.append(helper.make_node(operator, inputs, [output], transB=dense or None, alpha=slope))
    layers = [layer for layer in decoder if isinstance(layer, nn.Linear)]
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", size])]
        for name, size in (("z", layers[0].in_features), ("mean", layers[-1].out_features))
    ]
    graph = helper.make_graph(nodes, "decoder", ports[0], ports[1], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10), file)


def chain(widths: list[int], activation: Callable[[], nn.Module]) -> list[nn.Module]:
    return [part for a, b in zip(widths, widths[1:], strict=False) for part in (nn.Linear(a, b), activation())][:-1]


def train_vae(x: torch.Tensor, widths: list[int], activation: Callable[[], nn.Module], folder: Path) -> np.ndarray:
    """Writes the decoder, and gives the codes."""
    encoder = nn.Sequential(*chain([x.shape[1], 128, 2 * widths[0]], nn.ReLU))
    decoder = nn.Sequential(*chain([*widths, x.shape[1]], activation), nn.Sigmoid())
    adam = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 3e-3, fused=True)
    weight = 8000 / x.shape[1]
    for rows in torch.randint(len(x), (1000, 128)):
        mean, log_std = encoder(x[rows]).chunk(2, 1)
        error = (decoder(mean + log_std.exp() * torch.randn_like(mean)) - x[rows]).square().sum()
        adam.zero_grad()
        (weight * error + ((mean.square() + (2 * log_std).exp()) / 2 - log_std).sum()).backward()
        adam.step()
    export(decoder, folder / "decoder.onnx")
    return np.array(encoder(x).detach()[:, : widths[0]])


Maker = Callable[[Path, np.random.Generator], None]


def vae(widths: list[int], activation: Callable[[], nn.Module], std: bool = False, steered: bool = False) -> Maker:
    """On four classes of Fashion-MNIST, at 10 × 10 pixels. With `std`, `import` fits a σ."""

    def make(folder: Path, random: np.random.Generator) -> None:
        images, labels = fashion("t10k")
        images = images[np.isin(labels, random.choice(10, 4, replace=False))][:2000]
        x = nn.functional.adaptive_avg_pool2d(torch.tensor(images / 255, dtype=torch.float32), 10).flatten(1)
        np.save(folder / "codes.npy", train_vae(x, widths, activation, folder))
        np.save(folder / "data.npy", x.numpy())
        data = ["--data", folder / "data.npy"] if std else []
        geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", *data, "-o", folder / "space")
        if steered:
            np.save(folder / "avoid.npy", x[:12].numpy())
            bandwidth = 0.2 * float(torch.pdist(x[:200]).median())
            recipe = f'[[term]]\nkind = "cost"\ncenters = "avoid.npy"\nbandwidth = {bandwidth}\nstrength = 50.0\n'
            (folder / "steer.toml").write_text(recipe)

    return make


def avoiding(widths: list[int], activation: Callable[[], nn.Module]) -> Maker:
    """Under `--avoid`, which also stays near the data. The class is the brightest quarter of the pictures."""

    def make(folder: Path, random: np.random.Generator) -> None:
        vae(widths, activation)(folder, random)
        brightness = np.load(folder / "data.npy").mean(1)
        np.save(folder / "labels.npy", (brightness > np.quantile(brightness, 0.75)).astype(int))
        parts = [word for name in ("codes", "data", "labels") for word in (f"--{name}", folder / f"{name}.npy")]
        geodesica("import", folder / "decoder.onnx", *parts, "--no-std", "-o", folder / "space")
        geodesica("metric", folder / "space", "--avoid", 1, "-o", folder / "fitted")

    return make


def untrained(widths: list[int], activation: Callable[[], nn.Module], gain: float) -> Maker:
    """Random weights. With few outputs and an activation that turns back, the decoder folds."""

    def make(folder: Path, random: np.random.Generator) -> None:
        layers = chain(widths, activation)
        for layer in layers[::2]:
            assert isinstance(layer, nn.Linear)
            nn.init.normal_(layer.weight, std=gain / layer.in_features**0.5)
        export(nn.Sequential(*layers), folder / "decoder.onnx")
        np.save(folder / "codes.npy", random.normal(size=(1000, widths[0])))
        geodesica("import", folder / "decoder.onnx", "--codes", folder / "codes.npy", "-o", folder / "space")

    return make


def fitted(table: Callable[[np.random.Generator], np.ndarray], dim: int, *options: str) -> Maker:
    def make(folder: Path, random: np.random.Generator) -> None:
        np.save(folder / "data.npy", table(random))
        seed = random.integers(1000)
        geodesica("fit", folder / "data.npy", "--dim", dim, *options, "--seed", seed, "-o", folder / "space")

    return make


def fitted_cells(dim: int) -> Maker:
    """With the defaults for a .h5ad file."""

    def make(folder: Path, random: np.random.Generator) -> None:
        simulate(1500, seed=int(random.integers(1000))).write_h5ad(folder / "cells.h5ad")
        geodesica("fit", folder / "cells.h5ad", "--dim", dim, "--seed", random.integers(1000), "-o", folder / "space")

    return make


def pictures(stride: int) -> Callable[[np.random.Generator], np.ndarray]:
    """3,000 pictures of Fashion-MNIST, with every `stride`-th pixel along each side."""
    return lambda random: random.permutation(fashion("t10k")[0])[:3000, ::stride, ::stride] / np.float32(255)


def real(load: Callable[[], object]) -> Callable[[np.random.Generator], np.ndarray]:
    """One of scikit-learn's tables, standardized."""

    def table(_: np.random.Generator) -> np.ndarray:
        x = np.asarray(load().data)  # type: ignore[attr-defined]
        return np.asarray((x - x.mean(0)) / np.maximum(x.std(0), 0.05 * x.std(0).mean() * (x.shape[1] == 64)))

    return table


def lineages(random: np.random.Generator) -> np.ndarray:
    """Log rates of 24 features along three branches."""
    time, branch = random.uniform(size=(1500, 1)), random.integers(3, size=1500)
    return np.asarray(random.normal(size=(3, 24))[branch] * 2 * time + random.normal(size=24))


def counts(random: np.random.Generator) -> np.ndarray:
    rates = np.exp(np.minimum(lineages(random) + 1, 6))
    return random.poisson(rates * random.gamma(8, 1 / 8, rates.shape))


def with_floor(random: np.random.Generator) -> np.ndarray:
    """Measurements that often fall under a detection limit."""
    seen = random.uniform(size=(1500, 24)) < 1 / (1 + np.exp(-3 * lineages(random)))
    return np.where(seen, random.normal(size=seen.shape), -14)


def islands(random: np.random.Generator) -> np.ndarray:
    return np.asarray(4 * random.normal(size=(6, 10))[random.integers(6, size=1200)] + random.normal(size=(1200, 10)))


def leaky() -> nn.Module:
    return nn.LeakyReLU(0.2)


MAKERS: dict[str, Maker] = {
    "1 tanh": vae([1, 64, 64], nn.Tanh),
    "1 folded": untrained([1, 8, 8, 1], Abs, 1.5),
    "1 fit islands": fitted(islands, 1),
    "2 tanh": vae([2, 64, 64, 64], nn.Tanh),
    "2 relu": vae([2, 64, 64], nn.ReLU),
    "2 softplus std": vae([2, 64, 64], nn.Softplus, std=True),
    "2 tanh steered": vae([2, 64, 64], nn.Tanh, steered=True),
    "2 folded": untrained([2, 6, 6, 2], Abs, 1.2),
    "2 wavy": untrained([2, 12, 3], Sin, 2),
    "2 fit wine": fitted(real(datasets.load_wine), 2),
    "2 fit cancer": fitted(real(datasets.load_breast_cancer), 2),
    "2 fit floor": fitted(with_floor, 2),
    "2 fit islands": fitted(islands, 2),
    "2 fit poisson": fitted(counts, 2, "--likelihood", "poisson"),
    "2 fit pictures": fitted(pictures(2), 2),
    "3 tanh": vae([3, 64, 64, 64], nn.Tanh),
    "3 leaky std": vae([3, 64, 64], leaky, std=True),
    "3 relu steered": vae([3, 64, 64], nn.ReLU, steered=True),
    "3 folded": untrained([3, 8, 8, 4], Abs, 1.2),
    "3 fit digits": fitted(real(datasets.load_digits), 3),
    "3 fit negative binomial": fitted(counts, 3, "--likelihood", "negative-binomial"),
    "4 tanh": vae([4, 64, 64, 64], nn.Tanh),
    "4 fit cancer": fitted(real(datasets.load_breast_cancer), 4),
    "5 relu": vae([5, 64, 64], nn.ReLU),
    "6 softplus std": vae([6, 64, 64], nn.Softplus, std=True),
    "6 fit poisson": fitted(counts, 6, "--likelihood", "poisson"),
    "8 tanh steered": vae([8, 64, 64], nn.Tanh, steered=True),
    "8 folded": untrained([8, 24, 24, 16], Abs, 1),
    "8 fit pictures": fitted(pictures(1), 8),
    "10 fit cells": fitted_cells(10),
    "10 fit digits": fitted(real(datasets.load_digits), 10),
    "12 relu": vae([12, 64, 64], nn.ReLU),
    "16 leaky steered": vae([16, 64, 64], leaky, steered=True),
    "24 tanh": vae([24, 64, 64], nn.Tanh),
    "32 relu std": vae([32, 64, 64], nn.ReLU, std=True),
    "48 untrained leaky": untrained([48, 64, 64, 100], leaky, 1.4),
    "64 softplus": vae([64, 96], nn.Softplus),
    "128 tanh": vae([128, 96, 64], nn.Tanh),
    "256 relu": vae([256, 96], nn.ReLU),
}
# The peers have no such terms.
WISH_MAKERS: dict[str, Maker] = {
    "2 tanh avoiding": avoiding([2, 64, 64], nn.Tanh),
    "3 relu avoiding": avoiding([3, 64, 64], nn.ReLU),
    "8 tanh avoiding": avoiding([8, 64, 64], nn.Tanh),
    "16 leaky avoiding": avoiding([16, 64, 64], leaky),
}


@dataclass
class Case:
    name: str
    folder: Path

    @property
    def options(self) -> list[object]:
        """What `geodesica path` needs to solve the pairs."""
        metrics = [path for name in ("steer.toml", "fitted") if (path := self.folder / name).exists()]
        steering = ["--metric", *metrics] if metrics else []
        return [self.folder / "space", "--pairs", self.folder / "pairs.npy", *steering]


def make_case(name: str, seed: int, root: Path) -> Case:
    """Does nothing if the folder under `root` is whole already."""
    folder = root / name.replace(" ", "-")
    if not (folder / "pairs.npy").exists():
        folder.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng([seed, *name.encode()])
        torch.manual_seed(random.integers(2**31))
        (MAKERS | WISH_MAKERS)[name](folder, random)
        codes = np.load(folder / "space/codes.npy")
        np.save(folder / "pairs.npy", codes[random.choice(len(codes), (PAIRS, 2), replace=False)])
    return Case(name, folder)
