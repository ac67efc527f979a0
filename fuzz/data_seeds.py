"""Seeds for sparse matrices and pictures."""

import io
import zipfile
from collections.abc import Iterator

import numpy as np
import scipy.io
import scipy.sparse
from folder_seeds import odd_arrays
from PIL import Image

VALUES = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [3, 0, 4, 5], [0, 6, 0, 0]])


def joined(members: dict[str, bytes]) -> bytes:
    """The arrays of a .npz file without the archive, whose sums no mutation would pass."""
    return b"".join(name.removesuffix(".npy").encode() + b"\0" + npy + b"ARRAY" for name, npy in members.items())


def sparse_arrays() -> Iterator[bytes]:
    matrix = scipy.sparse.csr_array(VALUES)
    cubes = scipy.sparse.coo_array(VALUES.reshape(4, 2, 2))
    for form in (matrix, matrix.tocsc(), matrix.tocoo(), matrix.tobsr((2, 2)), matrix.todia(), cubes):
        scipy.sparse.save_npz(buffer := io.BytesIO(), form)
        with zipfile.ZipFile(buffer) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        yield joined(members)
        for name, npy in members.items():
            if (array := np.load(io.BytesIO(npy))).ndim > 0:
                yield from (joined(members | {name: odd}) for odd in odd_arrays(array))


def matrix_market_texts() -> Iterator[bytes]:
    for values in (VALUES[:3], VALUES + VALUES.T, (VALUES - VALUES.T) / 3):
        for form in (values, scipy.sparse.coo_array(values)):
            scipy.io.mmwrite(buffer := io.BytesIO(), form, comment="metadata_json")
            yield buffer.getvalue()
    yield b"\xef\xbb\xbf%%MatrixMarket matrix coordinate pattern general\r\n2 3 2\r\n2 1\r\n2 1"


def pictures() -> Iterator[bytes]:
    for mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA", "CMYK"):
        exif = Image.Exif()
        exif[0x0112] = 6
        picture = Image.fromarray(VALUES[:3].astype(np.uint8)).convert(mode)
        for kind in ["PNG"] * (mode != "CMYK") + ["JPEG"] * (mode in ("L", "RGB", "CMYK")):
            for progressive in (False, True) if kind == "JPEG" else (False,):
                picture.save(buffer := io.BytesIO(), kind, exif=exif, progressive=progressive)
                yield buffer.getvalue()
