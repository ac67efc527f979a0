"""Writes the models in this folder with both of PyTorch's exporters, and what PyTorch computes for them."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

HERE = Path(__file__).parent


class Styled(nn.Module):
    """Pixel norm, upsampling, group and instance norm, and a reshape that reads the batch size."""

    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 16)
        self.rest = nn.Sequential(
            *(nn.Upsample(scale_factor=2), nn.Conv2d(4, 4, 3, padding=1, padding_mode="reflect"), nn.GroupNorm(2, 4)),
            *(nn.SiLU(), nn.Upsample(scale_factor=2, mode="bilinear"), nn.InstanceNorm2d(4), nn.PixelShuffle(2)),
        )

    def forward(self, z):
        x = self.first(z).view(z.shape[0], 4, 2, 2)
        return self.rest(x * torch.rsqrt(x.pow(2).mean(1, keepdim=True) + 1e-8)).squeeze(1)


def models():
    dense = [nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Softplus(), nn.Linear(8, 8), nn.LayerNorm(8), nn.GELU()]
    yield "dense", nn.Sequential(*dense, nn.Dropout(), nn.Linear(8, 5), nn.ELU(), nn.Softmax(1)), (3,)
    up = [nn.ConvTranspose2d(3, 4, 4), nn.BatchNorm2d(4), nn.LeakyReLU(0.2)]
    yield "dcgan", nn.Sequential(*up, nn.ConvTranspose2d(4, 2, 3, 2, 1, 1, groups=2), nn.Tanh()), (3, 1, 1)
    yield "styled", Styled(), (3,)


if __name__ == "__main__":
    torch.manual_seed(0)
    z = torch.randn(5, 3)
    expected = {"z": z.numpy()}
    for name, model, shape in models():
        example = torch.randn(128, *shape)
        model(example)  # Moves the running statistics.
        model.eval()
        expected[name] = model(z.view(-1, *shape)).detach().numpy()
        free = {"input_names": ["code"], "dynamic_axes": {"code": {0: "n"}}}
        for variant, batch, options in [
            ("opset11-free", 2, {"dynamo": False, "opset_version": 11, "do_constant_folding": False, **free}),
            ("opset17-batch128", 128, {"dynamo": False, "opset_version": 17}),
            ("dynamo-batch1", 1, {"external_data": False, "opset_version": 21}),
            ("dynamo-batch128", 128, {"external_data": False}),
            ("dynamo-free", 2, {"dynamic_shapes": [{0: "n"}], "external_data": False}),
        ]:
            path = HERE / f"{name}-{variant}.onnx"
            program = torch.onnx.export(model, (example[:batch],), None if "dynamo" in variant else path, **options)
            if program:
                for node in program.model.graph:
                    node.metadata_props.clear()  # Stack traces.
                program.save(path)
    np.savez(HERE / "expected.npz", **expected)
