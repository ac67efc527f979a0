"""Fuzzes the readers from generated seeds. Usage: run.py SECONDS [READER ...]

Each corpus, and any input that fails, stays in build/fuzz/READER.
"""

import io
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from data_seeds import matrix_market_texts, pictures, sparse_arrays
from folder_seeds import replacements
from onnx_seeds import models

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = max((ROOT / "tests/formats/samples").iterdir())
READERS = ["onnx", "folder", "npy", "idx", "table", "edges", "sparse", "mtx", "picture"]


def seeds(reader: str) -> Iterator[bytes]:
    makers = {"onnx": models, "sparse": sparse_arrays, "mtx": matrix_market_texts, "picture": pictures}
    if reader in makers:
        yield from makers[reader]()
    if reader == "folder":
        yield from replacements(SAMPLES)
    for kind in ("<f2", ">f4", "<f8", "<i2", "u1", "?", "<U2") if reader == "npy" else ():
        for order in (np.ascontiguousarray, np.asfortranarray):
            np.save(buffer := io.BytesIO(), order(np.arange(6).reshape(2, 3).astype(kind)))
            yield buffer.getvalue()
    for code, size in ((8, 1), (9, 1), (11, 2), (12, 4), (13, 4), (14, 8)) if reader == "idx" else ():
        yield struct.pack(">HBBII", 0, code, 2, 2, 3) + bytes(range(6 * size))
    texts = {
        "table": [
            "1 2\n3 4\n5 6\n",
            ',a,label\n0,1.5,"x"\n1,2e3,y\n',
            "\ufeffTitle\r\n\r\nid;b\r\nx;1,5\r\n",
            "# a|b\n1|2\n",
            "day,when,at\n2024-02-29,13/01/2024 1:05 PM,23:59:01.5\n2024-03-01T10:00+01:00,3 May 2021,00:00\n",
        ],
        "edges": [
            "a\tb\nb\tc\t2\nd\tc\ne\ta\n",
            'Title\nparent,child\n"x,y",z\nz,w\n',
            "a b\nb a\n",
            "[&R] ((a:1,'b''c')95:2,(d[x],)e)f;",
            "format-version: 1.2\n[Term]\nid: a\nis_a: b ! c\n[Term]\nid: b\nis_obsolete: true\n",
        ],
    }
    yield from (text.encode() + b"\n" * padding for text in texts.get(reader, []) for padding in range(3))


def fuzz(reader: str, seconds: int) -> bool:
    folder = ROOT / "build/fuzz" / reader
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(reader)):
        (folder / "corpus" / f"seed{number}").write_bytes(seed)
    words = [
        f"-max_total_time={seconds}",
        "-max_len=16384",
        "-timeout=25",
        "-rss_limit_mb=4096",
        f"-artifact_prefix={folder}/",
    ]
    # In memory, since each write waits for the disk.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, (folder / "log").open("w") as log:
        shutil.copytree(SAMPLES, scratch, dirs_exist_ok=True)
        command = [str(ROOT / "build/fuzz/fuzz/fuzz_readers"), *words, str(folder / "corpus")]
        status = subprocess.call(command, cwd=scratch, env=os.environ | {"READER": reader}, stderr=log)
    print(f"{reader}: {'clean' if status == 0 else 'FAILED'}; see {log.name}", flush=True)
    return status == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(lambda reader: fuzz(reader, int(sys.argv[1])), sys.argv[2:] or READERS))
    sys.exit(0 if all(clean) else 1)
