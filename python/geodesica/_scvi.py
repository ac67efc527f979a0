"""A model of scvi-tools as a native space."""

import copy
import io
import tempfile
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import geodesica._native as _native

from ._anndata import cells_of
from ._tables import label_of

Tensors = dict[str, torch.Tensor]


class _Traced(torch.nn.Module):
    def __init__(self, module: Any, function: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.module, self.function = module, function

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.function(rows)


def _export(traced: _Traced, example: torch.Tensor, names: tuple[str, str]) -> bytes:
    file: Any = io.BytesIO()
    ports: dict[str, Any] = {"input_names": names[:1], "output_names": names[1:]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer warns of each check on a distribution's arguments.
        torch.onnx.export(traced.eval(), (example,), file, dynamic_axes={names[0]: {0: "n"}}, dynamo=False, **ports)
    return bytes(file.getvalue())


def _commonest(column: Any) -> int:
    return int(np.bincount(np.asarray(column, int).ravel()).argmax())


def _reference(manager: Any, batch: Any) -> tuple[Tensors, str]:
    """One row of each covariate, at which the geometry is taken; and the name of its batch."""

    def field(name: str) -> Any:
        return np.asarray(manager.get_from_registry(name))

    batches = [label_of(name) for name in manager.get_state_registry("batch").categorical_mapping]
    chosen = _commonest(field("batch")) if batch is None else _native.find_name(label_of(batch), batches, "batch")
    row = {"batch_index": torch.tensor([[chosen]]), "y": torch.tensor([[_commonest(field("labels"))]])}
    if "extra_categorical_covs" in manager.data_registry:
        row["cat_covs"] = torch.tensor([[_commonest(column) for column in field("extra_categorical_covs").T]])
    if "extra_continuous_covs" in manager.data_registry:
        row["cont_covs"] = torch.tensor(field("extra_continuous_covs").mean(0, keepdims=True)).float()
    if "size_factor" in manager.data_registry:
        row["size_factor"] = torch.tensor([[np.log(np.median(field("size_factor")))]]).float()
    return row, batches[chosen] if len(batches) > 1 else ""


def _require_counts_model(model: Any) -> None:
    from scvi.module import VAE

    if not isinstance(getattr(model, "module", None), VAE):
        raise _native.InputError(f"this is a {type(model).__name__}; give an SCVI, LinearSCVI or SCANVI model")
    if not model.is_trained:
        raise _native.InputError("the model is not trained; call its train() first")
    if model.adata is None or getattr(model, "minified_data_type", None) is not None:
        raise _native.InputError("the model has no counts; load it with its whole AnnData object")
    if model.module.gene_likelihood == "normal":
        raise _native.InputError("the model's likelihood is normal; give one with zinb, nb or poisson")


def native_of(model: Any, batch: Any, label_column: str, load: Callable[..., Any]) -> Any:
    """`load` is `Space.from_onnx`."""
    _require_counts_model(model)
    manager, adata = model.adata_manager, model.adata
    module = copy.deepcopy(model.module).cpu().eval()
    layer = manager.data_registry["X"].attr_key
    cells = cells_of(adata, _native.Values.as_counts, None, label_column, layer, genes=adata.n_vars)
    depth = _native.median_depth(cells)
    reference, batch_name = _reference(manager, batch)

    def beside(rows: torch.Tensor) -> Tensors:
        zeros = torch.zeros_like(rows[:, :1])
        return {name: row + zeros.to(row.dtype) for name, row in reference.items()}

    def counts(z: torch.Tensor) -> Any:
        return module.generative(z, torch.zeros_like(z[:, :1]) + float(np.log(depth)), **beside(z))["px"]

    def code(x: torch.Tensor) -> Any:
        given = {name: rows for name, rows in beside(x).items() if name not in ("y", "size_factor")}
        return module.z_encoder.z_transformation(module.inference(x, **given)["qz"].loc)

    codes = model.get_latent_representation()
    some = torch.from_numpy(codes[:: max(len(codes) // 1024, 1)])
    notes = [f"the geometry is that of a cell with {depth:.0f} counts" + f" in '{batch_name}'" * bool(batch_name)]
    likelihood: dict[str, Any]
    if module.gene_likelihood == "poisson":
        mean, likelihood = "rate", {"likelihood": "poisson"}
    else:
        with torch.no_grad():
            r = np.median(counts(some).theta.numpy(), 0)  # PyTorch 2.16's own is wrong on a broadcast tensor.
        mean, likelihood = "mu", {"likelihood": "negative-binomial", "dispersion": r}
        if module.dispersion == "gene-cell":
            notes.append("each gene's dispersion is its median over the cells")
    if module.encode_covariates:
        notes.append("encode takes new cells to have those covariates; for others, use the model's own encoder")
    print(*notes, sep="\n", file=sys.stderr)

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "decoder.onnx")
        file.write_bytes(_export(_Traced(module, lambda z: getattr(counts(z), mean)), some[:2], ("z", "mean")))
        native = load(file, codes, **likelihood)._source
    # The tracer draws a sample that is not used, and must leave the caller's random stream alone.
    with torch.random.fork_rng(devices=[]):
        encoder = _export(_Traced(module, code), torch.ones(2, adata.n_vars), ("x", "z"))
    return _native.with_cells(native, cells, depth, encoder)
