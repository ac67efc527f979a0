"""Each kind of training, briefly. The thread sanitizer runs these in place of the tests that train to the end."""

from pathlib import Path

import numpy as np
import pytest
from shapes import blobs
from support import call, saved

JOBS = [
    ["fit images.npy --dim 2 --epochs 2 -o model"],
    ["fit images.npy --dim 2 --epochs 2 --architecture conv -o model"],
    ["fit images.npy --dim 2 --epochs 2 --latent hyperbolic -o model"],
    ["fit images.npy --dim 2 --epochs 2 --model wgan --hidden 32 -o model"],
    ["fit images.npy --dim 2 --epochs 2 --model gplvm -o model"],
    ["fit images.npy --dim 2 --model ppca -o model", "encode model images.npy -o out.npy"],
    ["flow fit rows.npy --epochs 2 -o model", "flow sample model --count 300 -o out.npy"],
    ["flow fit rows.npy --model residual --epochs 1 -o model", "flow log-prob model rows.npy -o out.npy"],
    ["flow fit rows.npy --given rows.npy --epochs 1 -o model", "flow check model -o out.npy"],
    ["disentangle rows.npy --labels groups.npy --epochs 2 -o model"],
    [
        "classifier fit images.npy --labels labels.npy --epochs 1 -o model",
        "classifier predict model images.npy --heat-maps out.npy",
    ],
    ["similarity fit rows.npy --labels groups.npy --epochs 2 -o model", "similarity encode model rows.npy -o out.npy"],
    ["hierarchy fit edges.tsv --epochs 3 -o model", "hierarchy score model"],
]


@pytest.mark.parametrize("commands", JOBS, ids=lambda commands: commands[0].removesuffix(" -o model"))
def test_threads_change_no_byte(commands):
    saved("images", blobs(150))
    saved("labels", np.arange(150) % 2)
    saved("rows", np.random.default_rng(0).gamma(2, size=(700, 3)))
    saved("groups", np.arange(700) % 3)
    Path("edges.tsv").write_text("".join(f"n{i}\tn{i // 3}\n" for i in range(1, 2000)))

    def outputs(threads):
        results = [call(*command.split(), "--threads", threads) for command in commands]
        assert all(result.returncode in (0, 3) for result in results), [result.stderr for result in results]
        files = [*Path("model").iterdir(), *Path().glob("out.npy")]
        return [result.stdout for result in results], {file: file.read_bytes() for file in files}

    assert outputs(1) == outputs(3)
