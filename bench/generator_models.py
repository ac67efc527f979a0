"""Three pretrained generators, each as an ONNX file and as a PyTorch module. They are kept in build/generators."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import face_generator
import numpy as np
import torch
from program import ROOT
from torch_decoder import TorchDecoder

FOLDER = ROOT / "build/generators"


@dataclass
class Generator:
    folder: Path  # with decoder.onnx and codes.npy
    module: Callable[[bool], Callable[[torch.Tensor], torch.Tensor]]  # with channels last, or not
    batch: int


def face() -> Generator:
    """MobileStyleGAN (Belousov, 2021): 512 styles to 3 × 1024 × 1024."""
    folder = FOLDER / "face"
    if not (folder / "codes.npy").exists():
        words = ["download", "--quiet", "--no-deps", "-d", str(folder), "random-face==2021.7.21.1"]
        subprocess.run([sys.executable, "-m", "pip", *words], check=True)
        face_generator.main(next(folder.glob("*.whl")), folder)

    def module(channels_last: bool) -> Callable[[torch.Tensor], torch.Tensor]:
        decoder = TorchDecoder(folder / "decoder.onnx", channels_last)
        return lambda z: decoder(z)[0]

    return Generator(folder, module, 1)


class Part(torch.nn.Module):
    """A function of a model, on flat codes."""

    def __init__(self, model: Any, shape: tuple[int, ...], function: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.model, self.shape, self.function = model.requires_grad_(False), shape, function

    def forward(self, z: torch.Tensor) -> torch.Tensor:
        return self.function(z.view(-1, *self.shape))


def exported(name: str, part: Part, codes: np.ndarray, batch: int) -> Generator:
    folder = FOLDER / name
    if not (folder / "codes.npy").exists():
        folder.mkdir(parents=True, exist_ok=True)
        example = (torch.tensor(codes[:batch]),)
        torch.onnx.export(part.eval(), example, folder / "decoder.onnx", input_names=["z"], verbose=False)
        np.save(folder / "codes.npy", codes)

    def module(channels_last: bool) -> Callable[[torch.Tensor], torch.Tensor]:
        layout = torch.channels_last if channels_last else torch.contiguous_format
        return part.eval().to(memory_format=layout)  # type: ignore[call-overload, no-any-return]

    return Generator(folder, module, batch)


def diffusion() -> Generator:
    """The decoder of Stable Diffusion's VAE (Rombach et al., 2022): 4 × 32 × 32 to 3 × 256 × 256."""
    from diffusers import AutoencoderKL

    vae = AutoencoderKL.from_pretrained("stabilityai/sd-vae-ft-mse")
    codes = 4 * np.random.default_rng(0).standard_normal((8, 4096), np.float32)
    return exported("diffusion", Part(vae, (4, 32, 32), lambda z: vae.decoder(vae.post_quant_conv(z))), codes, 1)


def language() -> Generator:
    """The last three layers of distilgpt2 (Hugging Face, 2019) and its last norm, on 32 tokens of 768 features."""
    from transformers import AutoModel

    model = AutoModel.from_pretrained("distilbert/distilgpt2").eval()
    tokens = torch.tensor(np.random.default_rng(0).integers(5000, size=(8, 32)))
    with torch.no_grad():
        codes = model(tokens, output_hidden_states=True).hidden_states[3].flatten(1).numpy()

    def last_layers(x: torch.Tensor) -> torch.Tensor:
        for block in model.h[3:]:
            x = result[0] if isinstance(result := block(x), tuple) else result
        return torch.as_tensor(model.ln_f(x))

    return exported("language", Part(model, (32, 768), last_layers), codes, 8)


GENERATORS = {"face": face, "diffusion": diffusion, "language": language}
