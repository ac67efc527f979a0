"""The comparison of paths.py on two decoders of other shapes, trained here on Fashion-MNIST; one is steered."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from judge_paths import Workload
from onnx import helper, numpy_helper
from paths import verdict
from peer_paths import Cost, Tuning, solve
from program import fashion, geodesica, print_header, print_row
from torch import nn

PAIRS = 50
SHAPES = {"deep4": [4, 128, 128, 128, 784], "wide8, steered": [8, 1024, 784]}
RECIPE = """[projection]
matrix = "projection.npy"
[[term]]
kind = "cost"
centers = "avoid.npy"
bandwidth = 1.5
strength = 10.0
"""


def export(decoder: nn.Sequential, dim: int, file: Path) -> None:
    nodes, weights = [], []
    for i, layer in enumerate(decoder):
        inputs, output = [f"h{i}" if i else "z"], f"h{i + 1}" if i + 1 < len(decoder) else "mean"
        for name, values in layer.named_parameters():
            weights.append(numpy_helper.from_array(values.detach().numpy(), f"{name}{i}"))
            inputs.append(f"{name}{i}")
        dense = isinstance(layer, nn.Linear)
        operator = "Gemm" if dense else type(layer).__name__.capitalize()
        nodes.append(helper.make_node(operator, inputs, [output], transB=dense or None))
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", size])]
        for name, size in (("z", dim), ("mean", 784))
    ]
    graph = helper.make_graph(nodes, "decoder", ports[0], ports[1], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10), file)


def train(widths: list[int], folder: Path, activation: type[nn.Module] = nn.Tanh) -> None:
    """Writes a workload from a VAE."""
    torch.manual_seed(0)
    images, labels = fashion("t10k")
    x = torch.tensor(images.reshape(-1, 784) / 255, dtype=torch.float32)
    encoder = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 2 * widths[0]))
    layers = [part for a, b in zip(widths, widths[1:], strict=False) for part in (nn.Linear(a, b), activation())]
    decoder = nn.Sequential(*layers[:-1], nn.Sigmoid())
    adam = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 2e-3)
    for rows in torch.randint(len(x), (1000, 128)):
        mean, log_std = encoder(x[rows]).chunk(2, 1)
        error = (decoder(mean + log_std.exp() * torch.randn_like(mean)) - x[rows]).square().sum()
        adam.zero_grad()
        (10 * error + ((mean.square() + (2 * log_std).exp()) / 2 - log_std).sum()).backward()
        adam.step()
    export(decoder, widths[0], folder / "decoder.onnx")
    codes = encoder(x[:5000]).detach().numpy()[:, : widths[0]]
    np.save(folder / "codes.npy", codes)
    np.save(folder / "pairs.npy", codes[: 2 * PAIRS].reshape(PAIRS, 2, -1))
    np.save(folder / "projection.npy", torch.pca_lowrank(x, 16)[2].T.numpy())
    np.save(folder / "avoid.npy", x[labels == 3][:20].numpy())
    (folder / "steer.toml").write_text(RECIPE)


def compare(name: str, folder: Path) -> None:
    steered = "steered" in name
    train(SHAPES[name], folder)
    workload, model = Workload(folder, steered), folder / "decoder.onnx"
    geodesica("import", model, "--codes", folder / "codes.npy", "-o", folder / "space")
    words = ["path", folder / "space", "--pairs", folder / "pairs.npy", "-o", folder / "curves.npy"]
    words += ["--metric", folder / "steer.toml"] if steered else []
    seconds = geodesica(*words, repeats=5).seconds
    results = {"geodesica": (np.load(folder / "curves.npy"), seconds)}
    cost = (
        Cost(workload.projection, workload.centers, workload.cost["bandwidth"], workload.cost["strength"])
        if steered
        else None
    )
    results["stochman, defaults"] = solve(model, workload.pairs, None, cost)[:2]

    def lengths(curves: np.ndarray) -> list[float]:
        return [workload.length(curve) for curve in curves]

    # The tuned peer has the best of three rates. The best known length is the least of all, with a tight search.
    tunings = [solve(model, workload.pairs, Tuning(10, 16, rate, 0.9, 100), cost)[:2] for rate in (0.2, 0.6, 1.8)]
    known = [lengths(curves) for curves, _ in tunings]
    results["stochman, tuned"] = tunings[np.sum(known, 1).argmin()]
    geodesica(*words, "--tolerance", 0.001, "--start", "roadmap")
    known += [lengths(curves) for curves in (np.load(folder / "curves.npy"), results["stochman, defaults"][0])]
    np.save(folder / ("best_steered.npy" if steered else "best.npy"), np.min(known, 0))
    for solver, (curves, time) in results.items():
        print_row(name, solver, f"{time:.3f}", f"{time / seconds:.1f}", verdict(workload, curves))


if __name__ == "__main__":
    print_header("decoder", "solver", "seconds", "ratio", "within 1%")
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            compare(shape, Path(scratch))
