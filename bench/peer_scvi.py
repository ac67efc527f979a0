"""scvi-tools, ready to use."""

import torch

# Pyro 1.9, which it imports, looks up this name but never calls it. PyTorch 2.16 no longer has it.
vars(torch.jit).setdefault("script", None)

import scvi  # noqa: E402

__all__ = ["scvi"]
