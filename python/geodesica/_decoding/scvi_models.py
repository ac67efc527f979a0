"""A model of scvi-tools as a native space."""

import copy
import io
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import geodesica._native as _native

from .._base.types import Array
from .._data.annotated import cells_of
from .._data.tables import label_of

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


def _commonest(column: Array) -> int:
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
    if model.adata is None:
        raise _native.InputError("the model has no cells; load it with its AnnData object")
    if model.module.gene_likelihood == "normal":
        raise _native.InputError("the model's likelihood is normal; give one with zinb, nb or poisson")


def _encoded_covariates(manager: Any, module: Any) -> list[tuple[str, str, list[str]]]:
    """For each column of obs that the encoder takes: its argument there, its name, and its categories if it has any."""
    if not module.encode_covariates:
        return []
    batch = manager.get_state_registry("batch")
    columns = [("batch_index", batch.original_key, list(batch.categorical_mapping))]
    if "extra_categorical_covs" in manager.data_registry:
        state = manager.get_state_registry("extra_categorical_covs")
        columns += [("cat_covs", key, list(state.mappings[key])) for key in state.field_keys]
    if "extra_continuous_covs" in manager.data_registry:
        columns += [("cont_covs", key, []) for key in manager.get_state_registry("extra_continuous_covs").columns]
    is_there = len(batch.categorical_mapping) > 1
    return [(role, key, [label_of(name) for name in names]) for role, key, names in columns[0 if is_there else 1 :]]


def _arguments(values: torch.Tensor, covariates: list[tuple[str, str, list[str]]]) -> Tensors:
    """From the values that stand for those columns: a number, or a 0 or 1 for each category but the first."""
    parts: dict[str, list[torch.Tensor]] = {}
    for role, _, names in covariates:
        width = len(names) - 1 if names else 1
        own, values = values[:, :width], values[:, width:]
        index = (own * torch.arange(1, width + 1)).sum(1, keepdim=True).round().long()
        parts.setdefault(role, []).append(index if names else own)
    return {role: torch.cat(columns, 1) for role, columns in parts.items()}


def _likelihood(module: Any, counts: Any) -> dict[str, Any]:
    """A zero-inflated count is measured as the negative binomial with its mean and its variance."""
    if module.gene_likelihood == "poisson":
        return {"likelihood": "poisson"}
    r = counts.theta.numpy()
    if module.gene_likelihood == "zinb":
        zeros = counts.zi_probs.numpy().clip(max=1 - 1e-6)
        r = (1 - zeros) / (1 / r + zeros)
    return {"likelihood": "negative-binomial", "dispersion": np.median(r, 0)}


def native_of(model: Any, batch: Any, label_column: str, load: Callable[..., Any]) -> _native.Space:
    """`load` is `Space.from_onnx`."""
    _require_counts_model(model)
    manager, adata = model.adata_manager, model.adata
    module = copy.deepcopy(model.module).cpu().eval()
    module.minified_data_type = None
    covariates = _encoded_covariates(manager, module)
    reading = _native.CellReading.of_counts([_native.Covariate(key, names, 0, 1) for _, key, names in covariates])
    cells = cells_of(adata, reading, None, label_column, manager.data_registry["X"].attr_key, genes=adata.n_vars)
    is_minified = "observed_lib_size" in manager.data_registry
    depth = np.median(manager.get_from_registry("observed_lib_size")) if is_minified else _native.median_depth(cells)
    reference, batch_name = _reference(manager, batch)

    def beside(rows: torch.Tensor) -> Tensors:
        zeros = torch.zeros_like(rows[:, :1])
        return {name: row + zeros.to(row.dtype) for name, row in reference.items()}

    def counts(z: torch.Tensor) -> Any:
        library = torch.zeros_like(z[:, :1]) + float(np.log(depth))
        return module.generative(module.z_encoder.z_transformation(z), library, **beside(z))["px"]

    def mean(z: torch.Tensor) -> torch.Tensor:
        own = counts(z)
        if module.gene_likelihood == "zinb":
            return own.mu * torch.sigmoid(-own.zi_logits)
        return own.rate if module.gene_likelihood == "poisson" else own.mu

    def code(x: torch.Tensor) -> torch.Tensor:
        given = {name: rows for name, rows in beside(x).items() if name not in ("y", "size_factor")}
        given |= _arguments(x[:, adata.n_vars :], covariates)
        return module.inference(x[:, : adata.n_vars], **given)["qz"].loc

    codes = model.get_latent_representation(return_dist=True)[0]
    some = torch.from_numpy(codes[:: max(len(codes) // 1024, 1)])
    notes = [f"the geometry is that of a cell with {depth:.0f} counts" + f" in '{batch_name}'" * bool(batch_name)]
    if module.dispersion == "gene-cell":
        notes.append("each gene's dispersion is its median over the cells")
    if module.latent_distribution == "ln":
        notes.append("the codes are those before the softmax")
    print(*notes, sep="\n", file=sys.stderr)

    with torch.no_grad():
        likelihood = _likelihood(module, counts(some))
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "decoder.onnx")
        file.write_bytes(_export(_Traced(module, mean), some[:2], ("z", "mean")))
        native = load(file, codes, **likelihood)._source
    example = torch.zeros(2, adata.n_vars + sum(len(names) - 1 if names else 1 for _, _, names in covariates))
    example[:, : adata.n_vars] = 1
    # The tracer draws a sample that is not used, and must leave the caller's random stream alone.
    with torch.random.fork_rng(devices=[]):
        encoder = _export(_Traced(module, code), example, ("x", "z"))
    return _native.with_cells(native, cells, float(depth), encoder)
