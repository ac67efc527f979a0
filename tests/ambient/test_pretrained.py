"""A pretrained ResNet-18 (Wightman, Touvron and Jégou, 2021), as a classifier and as a cost."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from support import ROOT, assert_close, call, column, computed, run, runtime, saved

pytestmark = pytest.mark.full


def test_resnet18_matches_onnx_runtime_along_a_path_and_steers_it():
    import timm
    import torch

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), "resnet.onnx", input_names=["x"])

    def probabilities(z):
        grey = torch.tensor(computed("decode", "space", saved("z", z))).reshape(-1, 1, 28, 28)
        images = torch.nn.functional.interpolate(grey, 224, mode="bilinear").repeat(1, 3, 1, 1).numpy()
        return softmax(np.vstack([runtime("resnet.onnx", x=image[None])[0] for image in images]), 1)

    workload = ROOT / "bench/workloads/fashion16"
    run("import", workload / "decoder.onnx", "-o", "space")
    pair = np.load(workload / "pairs.npy")[0]
    line = np.linspace(*pair, 10)
    expected = probabilities(line)
    words = ["path", "space", "--pairs", saved("pair", pair), "--classify", "resnet.onnx"]
    plain = run(*words)
    assert_close(
        column(plain, "straight"),
        expected[column(plain, "frame").astype(int), column(plain, "class").astype(int)],
        1e-3,
    )

    avoided = expected[3:7].mean(0).argmax()
    strength = 20 / expected[:, avoided].max()
    Path("r.toml").write_text(
        f'[[term]]\nkind = "cost"\nclassifier = "resnet.onnx"\nclass = {avoided}\nstrength = {strength}'
    )
    tensors = computed("tensor", "space", saved("line", line), "--metric", "r.toml")
    assert_close(
        tensors, computed("tensor", "space", "line.npy") * (1 + strength * expected[:, avoided, None, None]), 1e-3
    )
    assert (
        call(*words[:4], "--metric", "r.toml", "--tolerance", 0.05, "--time-limit", 120, "-o", "steered.npy").returncode
        == 0
    )
    (curve,) = np.load("steered.npy")
    assert probabilities(curve[:: len(curve) // 10])[:, avoided].mean() < expected[:, avoided].mean() / 2
