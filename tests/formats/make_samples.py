"""Writes a sample of each stored format, and what the commands make of it. Usage: make_samples.py NEW_FOLDER

Run it when a format gets a new version. The samples of earlier versions stay as they are.
"""

import contextlib
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse
from support import BUILD, computed, run, saved

# For each folder, a command that depends on all of it.
USES = {
    "space": ["tensor", "space", "codes.npy"],
    "gp": ["tensor", "gp", "codes.npy"],
    "metric": ["tensor", "space", "codes.npy", "--metric", "metric"],
    "shard1": ["merge", "shard1", "shard2"],
    "hierarchy": ["hierarchy", "export", "hierarchy"],
    "flow": ["flow", "sample", "flow", "--given", "rows.npy", "--count", 4],
    "classifier": ["classifier", "predict", "classifier", "rows.npy"],
    "similarity": ["similarity", "encode", "similarity", "rows.npy"],
}
# The same for the folder `tables`, whose models keep their columns. The rows have those in another order.
TABLE_USES = {
    "space": ["encode", "space", "rows.csv"],
    "metric": ["tensor", "space", "space/codes.npy"],
    "flow": ["flow", "log-prob", "flow", "rows.csv", "--given", "rows.csv"],
    "classifier": ["classifier", "predict", "classifier", "rows.csv"],
    "similarity": ["similarity", "encode", "similarity", "rows.csv"],
}
# The same for the samples of format 3 of a flow, and of format 2 of a hierarchy.
KIND_USES = {
    "posterior": ["flow", "sample", "posterior", "--count", 6],
    "models": ["flow", "log-prob", "models", "names.csv", "--given", "seen.npy"],
    "disk": ["hierarchy", "export", "disk"],
}
LARGE_USE = ["path", "large", "--from", 0, "--to", 1, "--details"]
RECIPE = """term = [
  { kind = "cost", centers = [[0, 0, 0]], bandwidth = 0.05 },
  { kind = "local_covariance" },
  { kind = "keep_out", centers = [[9, 9, 9]], radius = 1 },
  { kind = "keep_out", columns = [1], lower = [[8]], upper = [[9]] },
]
"""
# A run that is long enough to be stopped, and whose small steps let no rounding grow.
RESUMED = ["similarity", "fit", "rows.npy", "--labels", "classes.npy", "--dim", "2", "--hidden", "2", "-o", "resumed"]
RESUMED += ["--epochs", "20000", "--learning-rate", "1e-5", "--validation", "0"]


def make_checkpoint():
    saved("classes", [0, 1, 0, 1])
    run(*RESUMED)
    np.save("resumed", computed("similarity", "encode", "resumed", "rows.npy"))
    shutil.rmtree("resumed")
    with subprocess.Popen([BUILD / "geodesica", *RESUMED]) as stopped:
        time.sleep(0.05)
        stopped.send_signal(signal.SIGINT)
    assert stopped.returncode == 130


def make_sparse():
    """A space whose data is sparse, with its own expected result, since format 1 has no such space."""
    scipy.sparse.save_npz("counts.npz", scipy.sparse.csr_array(np.random.default_rng(0).poisson(0.7, (24, 3))))
    run("fit", "counts.npz", "--likelihood", "poisson", "--dim", 2, "--hidden", 4, "--epochs", 20, "-o", "sparse")
    run("tensor", "sparse", "sparse/codes.npy", "--stay-near-data", "-o", "sparse/expected.npy")
    Path("counts.npz").unlink()


def make_large():
    """A costly decoder with few weights, whose space has a resolution and a draft."""
    import torch
    from torch import nn

    import geodesica

    torch.manual_seed(0)
    early = [nn.Linear(4, 32), nn.Tanh(), nn.Unflatten(1, (2, 4, 4)), nn.Conv2d(2, 4, 3, padding=1), nn.Tanh()]
    late = [nn.Upsample(size=512), nn.Conv2d(4, 32, 1), nn.Tanh(), nn.Conv2d(32, 32, 3, padding=1), nn.Conv2d(32, 1, 1)]
    decoder = nn.Sequential(*early, *late)
    geodesica.Space.from_torch(decoder, torch.randn(4, 4), route="native", resolution=8).save("large")
    np.save("large/expected", float(run(*LARGE_USE)[0]["length"]))


def make_tables():
    Path("tables").mkdir()
    with contextlib.chdir("tables"):
        x = np.random.default_rng(0).normal(size=(24, 2))
        Path("t.csv").write_text("a,b,kind\n" + "".join(f"{a},{b},{'=x' if a > b else 'é'}\n" for a, b in x))
        Path("rows.csv").write_text("kind,b,a,label\n=x,0.5,1,0\n,1,-0.5,1\n")
        run("fit", "t.csv", "--categorical", "auto", "--dim", 2, "--hidden", 4, "--epochs", 20, "-o", "space")
        labelled = ["t.csv", "--label-column", "kind", "--hidden", 2, "--epochs", 20]
        run("classifier", "fit", *labelled, "--blocks", 1, "-o", "classifier")
        run("similarity", "fit", *labelled, "--dim", 2, "-o", "similarity")
        Path("t.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in x))
        Path("x.csv").write_text("b\n" + "".join(f"{a + b}\n" for a, b in x))
        small = ["--model", "autoregressive", "--blocks", 1, "--hidden", 2, "--epochs", 2]
        run("flow", "fit", "t.csv", "--given", "x.csv", *small, "-o", "flow")
        np.savez("expected.npz", **{name: computed(*words) for name, words in TABLE_USES.items()})
        run("decode", "space", "space/codes.npy", "-o", "decoded.csv")
        for name in ("t.csv", "x.csv", "result.npy"):
            Path(name).unlink()


def make_kinds():
    import geodesica

    random = np.random.default_rng(0)

    def prior(n):
        return np.c_[random.lognormal(0, 3, n), random.integers(3, size=n), random.integers(900, size=n)]

    def simulator(theta, rng):
        return [1e9 + rng.normal(steps, 1, (rng.integers(2, 4), 2)) for steps in theta[:, 1]]

    seen = 1e9 + np.array([[0.5, np.nan], [1, 2]])
    saved("seen", seen)
    small = {"summary": "set", "missing": "random", "hidden": 2, "epochs": 2}
    rounds = {"observation": seen, "rounds": 2, "model": "coupling", "blocks": 1, "validation": 0.16}
    geodesica.Flow.from_simulator(prior, simulator, 200, **rounds, **small).save("posterior")
    geodesica.Flow.from_models({"=a": (prior, simulator), "b": (prior, simulator)}, 40, **small).save("models")
    Path("names.csv").write_text("model\nb\n=a\n")
    geodesica.Hierarchy.embed(random.normal(size=(8, 3)), ["=a", "é,b"] * 4).save("disk")
    expected = {name: computed(*words) for name, words in KIND_USES.items()}
    run("classifier", "predict", "classifier", "rows.npy", "--heat-maps", "result.npy")
    np.savez("kinds.npz", heat=np.load("result.npy"), **expected)


def make_pickles():
    import geodesica

    space = geodesica.Space.load("space").steer("metric")
    others = [getattr(geodesica, kind).load(kind.lower()) for kind in ("Hierarchy", "Flow", "Classifier", "Similarity")]
    Path("models.pickle").write_bytes(pickle.dumps([space, *others, space.path(0, 1)]))


def make():
    random = np.random.default_rng(0)
    x = random.normal(size=(64, 3)).astype(np.float32)
    data = [saved("x", x), "--labels", saved("labels", np.where(x[:, 0] > 0, "=a", "é,b")), "--epochs", 20]
    saved("rows", x[:4])
    saved("codes", x[:4, :2])
    run("fit", *data, "--dim", 2, "--hidden", 4, "-o", "space")
    run("fit", *data, "--dim", 2, "--model", "gplvm", "--inducing", 4, "-o", "gp")
    Path("recipe.toml").write_text(RECIPE)
    run("metric", "space", "--metric", "recipe.toml", "--avoid", "=a", "-o", "metric")
    for shard in (1, 2):
        run("distances", "euclidean:3", "rows.npy", "--shard", f"{shard}/2", "-o", f"shard{shard}")
    Path("edges.tsv").write_text("dog\tanimal\ncat\tanimal\nbig cat\tcat\n")
    run("hierarchy", "fit", "edges.tsv", "--dim", 2, "-o", "hierarchy")
    small = ["--blocks", 1, "--hidden", 2]
    words = ["--given", "x.npy", "--model", "autoregressive", "--bounds=-9:", "--validation", 0.5, "--epochs", 2]
    run("flow", "fit", saved("theta", random.normal(x[:, :2])), *words, *small, "-o", "flow")
    run("classifier", "fit", *data, *small, "-o", "classifier")
    run("similarity", "fit", *data, "--dim", 2, "--hidden", 4, "--geometry", "poincare", "-o", "similarity")
    np.savez("expected.npz", **{name: computed(*words) for name, words in USES.items()})
    make_checkpoint()
    make_sparse()
    make_large()
    make_tables()
    make_kinds()
    make_pickles()
    for name in ("x.npy", "labels.npy", "theta.npy", "edges.tsv", "recipe.toml", "result.npy"):
        Path(name).unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with contextlib.chdir(sys.argv[1]):
        make()
