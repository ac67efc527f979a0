"""What bench/features.py times: a row for each command, and for each public function and method of the package."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial as call
from pathlib import Path
from typing import Any

import geodesica.sklearn as estimators
import numpy as np
import pandas
import peer_flow
from feature_inputs import Inputs, prior, simulate
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn import cluster, decomposition, mixture, neighbors

import geodesica
from geodesica import Classifier, Flow, Hierarchy, Manifold, Similarity, Space, cells

# Makes what a job needs, which is not timed, and gives the job.
Job = Callable[[Inputs], Callable[[], Any]]


@dataclass
class Case:
    job: Job
    need: int = 10
    """How many times the work grows with ten times the input."""
    peer: tuple[str, Job] | None = None


# `@name` is an input file, and `%name` an output. A word before the colon tells rows of one command apart.
COMMANDS = """
import @decoder.onnx --codes @codes.npy --data @table.npy -o %space
fit @table.npy --dim 8 -o %space
info @space
encode @space @table.npy -o %z.npy
decode @space @codes.npy -o %x.npy
tensor @space @codes.npy -o %m.npy
path @space --pairs @pairs.npy -o %p.npy
through: path @space --from 0 --to 1 --through-data
steered: path @space --from 0 --to 1 --avoid 1
pseudotime @cell_space --root 0
fates @cell_space --root 0 --to-label left,right
trends @cell_space --root 0 --to-label left
metric @space --avoid 1 -o %metric
exp @space @some.npy @steps.npy -o %z.npy
log @space --pairs @pairs.npy -o %v.npy
transport @space @steps.npy --pairs @pairs.npy -o %v.npy
log-volume @space @codes.npy
curvature @plane @flat.npy
distances @space @some.npy @ten.npy -o %d.npy
merge @shard -o %d.npy
neighbors @space
mean @space -o %z.npy
pga @space
cluster @space @some.npy -k 4
density @space @ten.npy
sample @space --count 1000 -o %z.npy
score @table.npy @table.npy
hierarchy fit @edges.tsv -o %model
hierarchy split @edges.tsv -o %kept.tsv --held-out %held.tsv
hierarchy embed @table.npy -o %disk
hierarchy score @hierarchy
hierarchy query @hierarchy n5
hierarchy export @hierarchy -o %vectors.npy
flow fit @theta.npy --given @x.npy -o %flow
flow sample @flow --given @seen.npy --count 10000 -o %s.npy
flow log-prob @flow @theta.npy --given @x.npy
flow probabilities @choice --given @seen.npy
flow encode @flow @theta.npy --given @x.npy -o %z.npy
flow decode @flow @theta.npy --given @x.npy -o %z.npy
flow check @flow
flow abc @theta.npy @x.npy --given @seen.npy -o %s.npy
flow export @flow --given @seen.npy -o %flow.onnx
disentangle @table.npy --labels @labels.npy -o %space
classifier fit @table.npy --labels @labels.npy -o %model
classifier predict @classifier @table.npy
maps: classifier predict @classifier @rows.npy --heat-maps %maps.npy
concept list @space
concept move @space 1 @few.npy -o %z.npy
similarity fit @table.npy --labels @labels.npy -o %model
similarity encode @similarity @table.npy -o %z.npy
counterfactual @frame_space @refused.csv --classifier @lender.onnx --target 1 -o %answers.csv
fairness @frame_space @frame.csv --classifier @lender.onnx --target 1 --protected c12
report @space --from 0 --to 1 -o %page.html
explore @space
""".strip().splitlines()

EXPLORE = "import sys, geodesica; geodesica.Space.load(sys.argv[1]).explore()"
FLAT = Manifold.named("euclidean:8")


def pairs(x: Inputs, count: int = 100) -> tuple[np.ndarray, np.ndarray]:
    return x.some(count), x.some(count, 1)


def first_codes(x: Inputs, count: int) -> np.ndarray:
    return x.picture_space.codes[: count * x.scale]


def until_served(*words: Any) -> float:
    """Starts a server, and stops it once it tells its address. Gives its peak memory in MB."""
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        assert server.stdout is not None
        next(line for line in server.stdout if b"http" in line)
        peak = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        server.terminate()
    return int(peak) / 1024


def with_pillow(x: Inputs) -> Callable[[], Any]:
    def read(file: Any) -> np.ndarray:
        with Image.open(file) as picture:
            picture.draft("RGB", (64, 64))
            return np.asarray(picture.resize((64, 64)))

    files = sorted(x.file("photos").iterdir())
    return lambda: np.stack([read(file) for file in files])


def with_umap(x: Inputs) -> Callable[[], Any]:
    from umap import UMAP

    UMAP().fit(x.table[:4200])  # It compiles on its first use.
    return call(UMAP().fit, x.table)


def in_pytorch(x: Inputs) -> Callable[[], Any]:
    peer_flow.train(x.pictures[:64], 1)
    return call(peer_flow.train, x.pictures, 2)


def jax_paths(x: Inputs) -> Callable[[], Any]:
    import jax.numpy as jnp

    first, second = (jnp.array(layer.weight.detach().numpy().T) for layer in x.decoder[::2])  # type: ignore[index]
    space = Space.from_function(lambda z: jnp.tanh(z @ first) @ second, x.points)
    return call(space.path, x.some(100, 0, "points"), x.some(100, 1, "points"))


def from_scvi(x: Inputs) -> Callable[[], Any]:
    from peer_scvi import scvi

    adata = x.adata.copy()
    scvi.model.SCVI.setup_anndata(adata)
    model = scvi.model.SCVI(adata)
    model.is_trained = True  # Its weights make no difference to the time.
    return call(Space.from_scvi, model)


def from_language_model(x: Inputs) -> Callable[[], Any]:
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({str(k): k for k in range(1000)}, "0"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=1000, n_embd=64, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0)
    ).eval()
    prompts = [" ".join(map(str, row)) for row in x.random(9).integers(1000, size=(20 * x.scale, 8))]
    return call(Space.from_language_model, model, 1, prompts, tokenizer=PreTrainedTokenizerFast(tokenizer_object=words))


def embedded(x: Inputs) -> tuple[Any, Space]:
    adata, space = x.adata.copy(), x.cell_space
    cells.embed(adata, space)
    adata.uns["iroot"], adata.obsm["X_umap"] = 0, adata.obsm["X_geodesica"][:, :2]
    return adata, space


def with_fates(x: Inputs) -> tuple[Any, Space]:
    adata, space = embedded(x)
    cells.fates(adata, space, ends="end")
    return adata, space


def cell_paths(x: Inputs) -> Any:
    return cells.paths(*embedded(x), to=x.adata.obs["end"] == "left")


def answers(x: Inputs) -> Any:
    return x.frame_space.counterfactual(x.refused, x.decide, 1)


def on(make: Callable[[Inputs], Any], owner: str, **methods: Callable[[Inputs], tuple[Any, ...]]) -> dict[str, Case]:
    """Rows for methods of one object, from their arguments. It is made once for each size."""

    def job(name: str, x: Inputs) -> Callable[[], Any]:
        if owner not in vars(x):
            vars(x)[owner] = make(x)
        return call(getattr(vars(x)[owner], name), *methods[name](x))

    kind, comma, remark = owner.partition(",")
    return {f"{kind}.{name}{comma}{remark}": Case(call(job, name)) for name in methods}


def of_estimator(name: str, methods: str, **options: Any) -> dict[str, Case]:
    def job(method: str, x: Inputs) -> Callable[[], Any]:
        estimator = getattr(estimators, name)(x.plane, **options)
        points = x.some(40, 0, "plane_codes")
        if not method.startswith("fit"):
            estimator.fit(x.plane_codes[-40:])
        return call(getattr(estimator, method), len(points) if method == "sample" else points)

    return {
        f"{name}.{method}": Case(call(job, method), 100 if method == "fit_transform" else 10)
        for method in methods.split()
    }


def none(_: Inputs) -> tuple[()]:
    return ()


GEOMETRY = {
    "Manifold.named": Case(lambda x: call(Manifold.named, "poincare:8")),
    "Manifold.from_tensors": Case(
        lambda x: call(
            Manifold.from_tensors(lambda z: (1 + (z**2).sum(1))[:, None, None] * np.eye(8), 8, x.points).path,
            *pairs(x, 10),
        )
    ),
    "Manifold.path": Case(lambda x: call(x.space.path, *pairs(x))),
    "Manifold.path, pictures": Case(lambda x: call(x.picture_space.path, first_codes(x, 20), 1000)),
    "Manifold.path, through the data": Case(lambda x: call(x.space.with_tether(0.002).path, 0, 1, through_data=True)),
    "Manifold.path, JAX": Case(jax_paths),
    "Manifold.distance": Case(lambda x: call(x.space.distance, *pairs(x))),
    "Manifold.distances": Case(lambda x: call(x.space.distances, x.some(30)), 100),
    "Manifold.distances, two latents": Case(lambda x: call(x.plane.distances, x.some(50, 0, "plane_codes")), 100),
    "Manifold.distances, flat": Case(
        lambda x: call(FLAT.distances, x.some(500, 0, "points")),
        100,
        ("SciPy", lambda x: call(cdist, *[x.some(500, 0, "points")] * 2)),
    ),
    "Manifold.save_shard": Case(lambda x: call(x.space.save_shard, x.out / "shard", 0, 2, x.some(20)), 100),
    "Manifold.neighbors": Case(lambda x: x.space.neighbors),
    "Manifold.neighbors, two latents": Case(lambda x: x.plane.neighbors),
    "Manifold.neighbors, pictures": Case(lambda x: call(x.picture_space.neighbors, first_codes(x, 200))),
    "Manifold.neighbors, flat": Case(
        lambda x: call(FLAT.neighbors, x.points),
        peer=("scikit-learn", lambda x: call(neighbors.kneighbors_graph, x.points, 10)),
    ),
    "Manifold.bandwidth": Case(lambda x: x.space.bandwidth),
    "Manifold.density": Case(lambda x: call(x.space.density, x.codes[:100])),
    "Manifold.density, flat": Case(
        lambda x: call(FLAT.density, x.points[:500], x.points, bandwidth=1),
        peer=("scikit-learn", lambda x: lambda: neighbors.KernelDensity().fit(x.points).score_samples(x.points[:500])),
    ),
    "Manifold.tensor": Case(lambda x: call(x.space.tensor, x.codes)),
    "Manifold.inner": Case(lambda x: call(x.space.inner, x.codes, x.points, x.points)),
    "Manifold.log_volume": Case(lambda x: call(x.space.log_volume, x.codes)),
    "Manifold.curvature": Case(lambda x: call(x.plane.curvature, x.some(100, 0, "plane_codes"))),
    "Manifold.exp": Case(lambda x: call(x.space.exp, x.some(100), 0.3 * x.some(100, 1))),
    "Manifold.log": Case(lambda x: call(x.space.log, *pairs(x))),
    "Manifold.transport": Case(lambda x: call(x.space.transport, *pairs(x), x.some(100, 2))),
    "Manifold.mean": Case(lambda x: call(x.space.mean, x.some(500))),
    "Manifold.pga": Case(lambda x: call(x.space.pga, x.some(500))),
    "Manifold.kmeans": Case(lambda x: call(x.space.kmeans, x.some(200), k=4)),
    "Manifold.kmeans, flat": Case(
        lambda x: call(FLAT.kmeans, x.points, k=4),
        peer=("scikit-learn", lambda x: call(cluster.KMeans(4, tol=0).fit, x.points)),
    ),
    "Manifold.kmedoids": Case(lambda x: call(x.space.kmedoids, x.some(200), k=4)),
    "Manifold.gmm": Case(
        lambda x: call(x.space.gmm, k=4), peer=("scikit-learn", lambda x: call(mixture.GaussianMixture(4).fit, x.codes))
    ),
    "Manifold.lands": Case(lambda x: call(x.plane.lands, x.some(200, 0, "plane_codes"), k=2)),
    "Manifold.land": Case(lambda x: call(x.plane.land, x.plane_codes[0], 0.1 * np.eye(2))),
    "Manifold.sample": Case(lambda x: call(x.space.sample, 100 * x.scale)),
    "Manifold.concepts": Case(lambda x: x.space.concepts),
    "Manifold.pseudotime": Case(lambda x: call(x.cell_space.pseudotime, 0)),
    "Manifold.fates": Case(lambda x: call(x.cell_space.fates, 0)),
    **on(
        lambda x: x.plane.lands(x.plane_codes[:200], k=2),
        "Mixture",
        log_density=lambda x: (x.some(200, 0, "plane_codes"),),
        log_joint=lambda x: (x.some(200, 0, "plane_codes"),),
        sample=lambda x: (200 * x.scale,),
    ),
    **on(lambda x: FLAT.neighbors(x.points), "Neighbors", graph=none),
    **on(
        lambda x: x.space.concepts(),
        "Concepts",
        active=lambda x: (0,),
        activity=lambda x: (x.some(100),),
        move=lambda x: ("1", x.some(20)),
    ),
    **on(
        lambda x: x.picture_space.path(first_codes(x, 1), 1000),
        "Path",
        decode=none,
        sample=none,
        plot=none,
        trends=none,
        save_movie=lambda x: (x.out / "movie.gif",),
    ),
    **of_estimator("GeodesicDistances", "fit fit_transform transform"),
    **of_estimator("GeodesicKMeans", "fit predict score transform", n_clusters=2),
    **of_estimator("GeodesicKernelDensity", "fit score score_samples"),
    **of_estimator("GeodesicNeighbors", "fit fit_transform transform"),
    **of_estimator("LandMixture", "fit predict predict_proba sample score score_samples"),
    "merge": Case(lambda x: call(geodesica.merge, [x.file("shard")]), 100),
    "score": Case(lambda x: call(geodesica.score, x.table, x.table + 0.1)),
    "set_threads": Case(lambda x: call(geodesica.set_threads, 0)),
}

SPACES = {
    "read_data": Case(
        lambda x: call(geodesica.read_data, x.file("large.csv")),
        peer=("pandas", lambda x: call(pandas.read_csv, x.file("large.csv"))),
    ),
    "read_data, JPEG": Case(
        lambda x: call(geodesica.read_data, x.file("photos"), image_size=64), peer=("Pillow", with_pillow)
    ),
    "Space.fit": Case(lambda x: call(Space.fit, x.table, 8)),
    "Space.fit, a frame": Case(lambda x: call(Space.fit, x.frame, 6, categorical="auto")),
    "Space.fit, PPCA": Case(
        lambda x: call(Space.fit, x.pictures, 8, model="ppca"),
        peer=("scikit-learn", lambda x: call(decomposition.PCA(8).fit_transform, x.pictures.reshape(x.rows, -1))),
    ),
    "Space.disentangle": Case(lambda x: call(Space.disentangle, x.table, x.labels)),
    "Space.from_onnx": Case(lambda x: call(Space.from_onnx, x.file("decoder.onnx"), x.codes)),
    "Space.from_torch": Case(lambda x: call(Space.from_torch, x.decoder, x.points)),
    "Space.from_function": Case(lambda x: call(Space.from_function, np.tanh, x.points)),
    "Space.from_points": Case(lambda x: call(Space.from_points, x.points)),
    "Space.from_scvi": Case(from_scvi),
    "Space.from_language_model": Case(from_language_model),
    "Space.load": Case(lambda x: call(Space.load, x.file("space"))),
    "Space.steer": Case(lambda x: call(x.space.steer, avoid=1)),
    "Space.counterfactual": Case(lambda x: call(x.frame_space.counterfactual, x.refused, x.decide, 1)),
    "Space.fairness": Case(lambda x: call(x.frame_space.fairness, x.frame, x.decide, 1, protected=["c12"])),
    "Space.explore": Case(lambda x: call(until_served, sys.executable, "-uc", EXPLORE, x.file("space"))),
    "Space.strip": Case(lambda x: call(x.picture_space.strip, first_codes(x, 10))),
    **on(
        lambda x: x.space,
        "Space",
        save=lambda x: (x.out / "space",),
        decode=lambda x: (x.codes,),
        encode=lambda x: (x.table,),
        sample_prior=lambda x: (x.rows,),
        to=lambda x: ("cpu",),
        with_tether=lambda x: (0.01,),
        report=lambda x: (0, 1),
        classify=lambda x: (x.file("model.onnx"), x.codes),
        path_to_class=lambda x: (x.some(10), x.file("model.onnx"), 1),
    ),
    **on(lambda x: x.space.report(0, 1), "Report", html=none, png=none, svg=none, save=lambda x: (x.out / "map.pdf",)),
    **on(answers, "Counterfactuals", report=none, steps=lambda x: (0,)),
    **on(
        lambda x: x.space.path_to_class(x.some(2), x.file("model.onnx"), 1),
        "Counterfactuals, of codes",
        path=lambda x: (0,),
    ),
}

CELLS = {
    "cells.fit": Case(lambda x: call(cells.fit, x.adata.copy())),
    "cells.embed": Case(lambda x: call(cells.embed, x.adata.copy(), x.cell_space)),
    "cells.neighbors": Case(lambda x: call(cells.neighbors, *embedded(x))),
    "cells.pseudotime": Case(lambda x: call(cells.pseudotime, *embedded(x))),
    "cells.fates": Case(lambda x: call(cells.fates, *embedded(x), ends="end")),
    "cells.paths": Case(lambda x: call(cells.paths, *embedded(x), to=x.adata.obs["end"] == "left")),
    "cells.plot_paths": Case(lambda x: call(cells.plot_paths, embedded(x)[0], cell_paths(x))),
    "cells.trends": Case(lambda x: call(cells.trends, *with_fates(x))),
    **on(lambda x: cells.trends(*with_fates(x)), "BranchTrends", heat_map=none, plot=none, table=none),
    **on(
        lambda x: cell_paths(x).trends(data=x.adata),
        "Trends",
        **dict.fromkeys(["changing", "observed", "peaking", "plot", "summary", "table"], none),
    ),
}

MODELS = {
    "Flow.fit": Case(lambda x: call(Flow.fit, *x.simulations)),
    "Flow.fit, pictures": Case(lambda x: call(Flow.fit, x.pictures, epochs=2), peer=("PyTorch", in_pytorch)),
    "Flow.from_simulator": Case(lambda x: call(Flow.from_simulator, prior, simulate, x.rows)),
    "Flow.from_models": Case(lambda x: call(Flow.from_models, dict.fromkeys("ab", (prior, simulate)), x.rows)),
    "Flow.load": Case(lambda x: call(Flow.load, x.file("flow"))),
    "Flow.probabilities": Case(lambda x: call(Flow.load(x.file("choice")).probabilities, x.simulations[1])),
    **on(
        lambda x: x.flow,
        "Flow",
        check=none,
        check_predictions=lambda x: (simulate, x.simulations[1][0]),
        decode=lambda x: x.simulations,
        encode=lambda x: x.simulations,
        log_prob=lambda x: x.simulations,
        export=lambda x: (x.out / "flow.onnx", x.simulations[1][0]),
        frame=lambda x: x.simulations[:1],
        report=lambda x: (x.simulations[1][0],),
        sample=lambda x: (5 * x.rows, x.simulations[1][0]),
        save=lambda x: (x.out / "flow",),
    ),
    **on(
        lambda x: x.flow.check(),
        "Calibration",
        coverage=lambda x: (0.9,),
        least_coverage=lambda x: (0.9,),
        histogram=none,
    ),
    "rejection_abc": Case(lambda x: call(geodesica.rejection_abc, *x.simulations, x.simulations[1][0])),
    "Hierarchy.fit": Case(lambda x: call(Hierarchy.fit, x.edges)),
    "Hierarchy.embed": Case(lambda x: call(Hierarchy.embed, x.table), peer=("UMAP", with_umap)),
    "Hierarchy.split": Case(lambda x: call(Hierarchy.split, x.edges)),
    "Hierarchy.load": Case(lambda x: call(Hierarchy.load, x.file("hierarchy"))),
    "Hierarchy.score": Case(lambda x: x.hierarchy.score, 100),
    **on(
        lambda x: x.hierarchy,
        "Hierarchy",
        **dict.fromkeys(["ancestors", "depth", "nearest"], lambda x: ("n5",)),
        **dict.fromkeys(["distance", "is_a"], lambda x: ("n5", "n0")),
        export=lambda x: (x.out / "vectors.npy",),
        save=lambda x: (x.out / "hierarchy",),
        report=none,
    ),
    "Classifier.fit": Case(lambda x: call(Classifier.fit, x.table, x.labels)),
    "Classifier.load": Case(lambda x: call(Classifier.load, x.file("classifier"))),
    **on(
        lambda x: x.classifier,
        "Classifier",
        predict=lambda x: (x.table,),
        heat_maps=lambda x: (x.some(100, 0, "table"),),
        report=lambda x: (x.table,),
        save=lambda x: (x.out / "classifier",),
    ),
    "Similarity.fit": Case(lambda x: call(Similarity.fit, x.table, x.labels)),
    "Similarity.load": Case(lambda x: call(Similarity.load, x.file("similarity"))),
    **on(lambda x: x.similarity, "Similarity", encode=lambda x: (x.table,), save=lambda x: (x.out / "similarity",)),
}

METHODS = GEOMETRY | SPACES | CELLS | MODELS
