"""Slow shortest paths in PyTorch and SciPy, which share no code with geodesica's solvers."""

import itertools
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from torch import Tensor
from torch_decoder import TorchDecoder

GRID_SIDES = {2: 360, 3: 44}


class Wish:
    """The factor of a fitted `nearness` term, or of a `class` to avoid."""

    def __init__(self, folder: Path, term: dict[str, Any]) -> None:
        self.view, self.centers, self.radii = (
            torch.tensor(np.load(folder / term[key])).float() for key in ("view", "centers", "bandwidths")
        )
        self.odds = TorchDecoder(folder / term["network"]) if "network" in term else None
        self.strength, self.free = float(term["strength"]), float(term.get("free", 0))

    def __call__(self, outputs: Tensor) -> Tensor:
        seen = outputs @ self.view.T
        if self.odds is not None:
            cost = self.odds((seen - self.centers) / self.radii)[0].flatten().sigmoid()
        else:
            remoteness = -0.2 * (-(torch.cdist(seen, self.centers) / self.radii).square() / 0.2).logsumexp(1)
            cost = (30 * ((remoteness - self.free).relu() / 30).log1p()).square()
        return torch.as_tensor(1 + self.strength * cost)


class Metric:
    """The tethered metric of a case of fresh_decoders.py, from the formulas of the manual."""

    def __init__(self, folder: Path) -> None:
        space = folder / "space"
        self.decoder = TorchDecoder(space / "decoder.onnx")
        self.manifest = tomllib.loads((space / "space.toml").read_text())
        self.codes = torch.tensor(np.load(space / "codes.npy"), dtype=torch.float32)
        self.dim = self.codes.shape[1]
        self.r = torch.tensor(np.load(space / "dispersion.npy")).float() if "dispersion" in self.manifest else None
        self.cost = None
        if (folder / "steer.toml").exists():
            self.cost = tomllib.loads((folder / "steer.toml").read_text())["term"][0]
            self.centers = torch.tensor(np.load(folder / self.cost["centers"]))
        fitted = folder / "fitted/fitted.toml"
        terms = tomllib.loads(fitted.read_text())["term"] if fitted.exists() else []
        self.wishes = [Wish(fitted.parent, term) for term in terms]
        self.tether = torch.zeros(self.dim, self.dim)
        chords = self.energies(torch.stack([self.codes, self.codes.roll(1, 0)], 1))
        variance = chords.clamp(max=10 * chords.median()).mean() / 2
        covariance = self.codes.double().T.cov().reshape(self.dim, self.dim)
        precision = torch.linalg.inv(covariance + 0.01 * covariance.diag().diag())
        self.tether = torch.linalg.cholesky(0.001 * variance / self.dim * precision).float()

    def embed(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Each point's coordinates in a flat space, and the factor on squared steps there."""
        outputs = [output.flatten(1) for output in self.decoder(points)]
        factors = torch.ones(len(points))
        if self.manifest["likelihood"] == "poisson":
            outputs = [2 * outputs[0].sqrt()]
        if self.r is not None:
            outputs = [2 * self.r.sqrt() * (outputs[0] / self.r).sqrt().asinh()]
        if self.cost is not None:
            squares = (outputs[0][:, None] - self.centers).square().sum(-1)
            factors = 1 + self.cost["strength"] * torch.exp(-squares / (2 * self.cost["bandwidth"] ** 2)).sum(1)
        for wish in self.wishes:
            factors = factors * wish(outputs[0])
        return torch.cat(outputs, 1), factors

    def energies(self, curves: Tensor) -> Tensor:
        """The squared chords of (curves, nodes, dim)."""
        images, factors = (part.unflatten(0, curves.shape[:2]) for part in self.embed(curves.flatten(0, 1)))
        steps = images.diff(dim=1).square().sum(-1) * (factors[:, 1:] + factors[:, :-1]) / 2
        return steps + (curves.diff(dim=1) @ self.tether).square().sum(-1)

    def lengths(self, curves: Tensor, samples: int = 0) -> Tensor:
        """Of polylines, on at least so many pieces. A fit in few dimensions can have very thin walls."""
        parts = max(4, -(-(samples or (8192 if self.dim <= 3 else 1024)) // (curves.shape[1] - 1)))
        with torch.no_grad():
            return torch.cat([self.energies(subdivide(c, parts)).double().sqrt().sum(1) for c in curves.split(1)])


def subdivide(curves: Tensor, parts: int) -> Tensor:
    t = torch.arange(parts)[:, None] / parts
    inner = curves[:, :-1, None] + t * curves.diff(dim=1)[:, :, None]
    return torch.cat([inner.flatten(1, 2), curves[:, -1:]], 1)


def respace(curve: np.ndarray, segments: int) -> np.ndarray:
    marks = np.r_[0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))]
    return np.stack([np.interp(np.linspace(0, marks[-1], segments + 1), marks, axis) for axis in curve.T], 1)


def graph_routes(metric: Metric, points: Tensor, links: np.ndarray, pairs: np.ndarray) -> list[np.ndarray]:
    """Each pair's shortest route over chords between the points."""
    with torch.no_grad():
        images, factors = (torch.cat(part) for part in zip(*map(metric.embed, points.split(4096)), strict=True))
        pulled = points @ metric.tether
        energies = [
            (images[a] - images[b]).square().sum(1) * (factors[a] + factors[b]) / 2
            + (pulled[a] - pulled[b]).square().sum(1)
            for a, b in torch.tensor(links).split(4096, 1)
        ]
    graph = scipy.sparse.csr_matrix((torch.cat(energies).double().sqrt().numpy(), links), (len(points),) * 2)
    graph = graph.maximum(graph.T)
    routes = []
    for (a, b), (first, last) in zip(pairs, KDTree(points).query(pairs)[1], strict=True):
        before, nodes = dijkstra(graph, indices=last, return_predecessors=True)[1], [first]
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        routes.append(np.r_[[a], points[nodes].numpy(), [b]])
    return routes


def grid_routes(metric: Metric, pairs: np.ndarray) -> list[np.ndarray]:
    side, (low, high) = GRID_SIDES[metric.dim], metric.codes.aminmax(dim=0)
    axes = np.linspace((low - 0.15 * (high - low)).numpy(), (high + 0.15 * (high - low)).numpy(), side).T
    points = torch.tensor(np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, metric.dim)).float()
    numbers, links = np.arange(len(points)).reshape((side,) * metric.dim), []
    reach = 2 if metric.dim == 2 else 1
    for step in itertools.product(range(-reach, reach + 1), repeat=metric.dim):
        if step > (0,) * metric.dim and np.gcd.reduce(step) == 1:
            ends = [[slice(max(0, sign * s), side + min(0, sign * s)) for s in step] for sign in (-1, 1)]
            links.append([numbers[*end].ravel() for end in ends])
    return graph_routes(metric, points, np.concatenate(links, 1), pairs)


def code_routes(metric: Metric, pairs: np.ndarray) -> list[np.ndarray]:
    near = KDTree(metric.codes).query(metric.codes, 13)[1]
    return graph_routes(metric, metric.codes, np.stack([near[:, :1].repeat(12), near[:, 1:].ravel()]), pairs)


def whitening(metric: Metric) -> Tensor:
    """The inverse root of the mean tensor."""
    total = torch.zeros(metric.dim, metric.dim)
    for code in metric.codes[:12]:
        jacobian = torch.func.jacrev(lambda z: metric.embed(z[None])[0][0])(code)
        tensor = jacobian.T @ jacobian + 3 * metric.tether @ metric.tether.T
        total += tensor / (tensor.diag() * metric.codes.var(0)).sum()
    values, vectors = torch.linalg.eigh(total.double() / 12)
    return (vectors / values.sqrt()).T.float()


def relax(metric: Metric, curves: Tensor, white: Tensor, steps: int) -> Tensor:
    """L-BFGS on each curve's energy, weighted so that its nodes keep their spacing. The unknowns are sine modes."""
    count = curves.shape[1] - 1
    k = torch.arange(1, count)
    modes = torch.sin(torch.pi * torch.arange(count + 1)[:, None] * k / count) / k
    modes[-1] = 0
    with torch.no_grad():
        chords = metric.energies(curves).sqrt()
    weights = 1 / (chords + 0.05 * chords.mean(1, keepdim=True)) / chords.sum(1, keepdim=True)

    def evaluate(x: Tensor) -> tuple[Tensor, Tensor]:
        x = x.detach().requires_grad_()
        energies = (weights * metric.energies(curves + modes @ x.view(len(x), count - 1, -1) @ white)).sum(1)
        return energies.detach(), torch.autograd.grad(energies.sum(), x)[0].nan_to_num(0, 0, 0)

    x = torch.zeros(len(curves), (count - 1) * metric.dim)
    energy, gradient = evaluate(x)
    scale, share = 0.02 / gradient.norm(dim=1, keepdim=True).clamp(min=1e-9), torch.ones(len(x), 1)
    history: list[tuple[Tensor, Tensor, Tensor]] = []
    for _ in range(steps):
        direction, alphas = gradient.clone(), []
        for s, y, rho in reversed(history):
            alphas.append(rho * (s * direction).sum(1, keepdim=True))
            direction -= alphas[-1] * y
        direction *= scale
        for s, y, rho in history:
            direction += (alphas.pop() - rho * (y * direction).sum(1, keepdim=True)) * s
        s = -share * direction * (0.3 / direction.norm(dim=1, keepdim=True)).clamp(max=1)
        new_energy, new_gradient = evaluate(x + s)
        y, better = new_gradient - gradient, (new_energy < energy)[:, None]
        curvature = (s * y).sum(1, keepdim=True)
        useful = better & (curvature > 1e-12)
        history = [*history[-9:], (s, y, torch.where(useful, 1 / curvature, 0))]
        scale = torch.where(useful, curvature / y.square().sum(1, keepdim=True), scale)
        share = torch.where(better, (2 * share).clamp(max=1), share / 4)
        x, gradient = torch.where(better, x + s, x), torch.where(better, new_gradient, gradient)
        energy = torch.where(better[:, 0], new_energy, energy)
    return curves + modes @ x.view(len(x), count - 1, -1) @ white


def reference_lengths(metric: Metric, pairs: np.ndarray) -> np.ndarray:
    """The shortest of eight starts and, up to three dimensions, a fine grid's route; relaxed on 100+ segments."""
    ends = torch.tensor(pairs, dtype=torch.float32)
    if metric.dim == 1:
        return metric.lengths(ends, 16384).numpy()
    white = whitening(metric)

    def stack(routes: list[np.ndarray], segments: int) -> Tensor:
        return torch.tensor(np.stack([respace(route, segments) for route in routes]), dtype=torch.float32)

    line, t = subdivide(ends, 12), torch.linspace(0, 1, 13)[:, None]
    codes = metric.codes[
        torch.randint(len(metric.codes), (3, len(pairs), 1), generator=torch.Generator().manual_seed(0))
    ]
    arches = 3 * t * (1 - t) * (codes - metric.codes.mean(0))
    curves = torch.stack([line, *(line + arches), *(line - arches), stack(code_routes(metric, pairs), 12)], 1)
    curves = subdivide(relax(metric, curves.flatten(0, 1), white, 70), 2)
    curves = relax(metric, curves, white, 50)
    order = metric.lengths(curves, 96).view(len(pairs), -1).argsort(1)[:, :2]
    curves = subdivide(curves.unflatten(0, (len(pairs), -1))[torch.arange(len(pairs))[:, None], order].flatten(0, 1), 2)
    best = metric.lengths(curves := relax(metric, curves, white, 50), 512).view(len(pairs), -1).min(1)
    curves = curves.unflatten(0, (len(pairs), -1))[torch.arange(len(pairs)), best.indices]
    found = [metric.lengths(curves), metric.lengths(relax(metric, subdivide(curves, 3), white, 40))]
    if metric.dim in GRID_SIDES:
        routes = grid_routes(metric, pairs)
        found.append(torch.cat([metric.lengths(torch.tensor(route[None]).float()) for route in routes]))
        found.append(metric.lengths(relax(metric, stack(routes, 128), white, 80)))
    return torch.stack(found).nan_to_num(torch.inf).amin(0).numpy()
