"""The face generator, and a preview of it that is cheap enough to solve paths on."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from geodesica import Space

# The generator's 512 features at 32 × 32. The layers above them do over nine tenths of the work.
FEATURES = "t568_2"
RENDERED = 600


def shrink(pictures: np.ndarray, side: int) -> np.ndarray:
    *front, height, _ = pictures.shape
    step = height // side
    rows = pictures.reshape(*front, side, step, height).mean(-2, dtype=np.float32)
    return rows.reshape(*front, side, side, step).mean(-1)


class Generator:
    """`folder` is from bench/face_generator.py. What takes minutes is kept there."""

    def __init__(self, folder: Path) -> None:
        self.codes = np.load(folder / "codes.npy")
        self.whole = Space.from_onnx(folder / "decoder.onnx")
        if not (folder / "faces.npy").exists():
            np.save(folder / "faces.npy", self.render(self.codes[:RENDERED]).astype(np.float16))
        self.faces = np.load(folder / "faces.npy").astype(np.float32)
        self.preview = folder / "preview.onnx"
        if not self.preview.exists():
            self._write_preview(onnx.load(folder / "decoder.onnx"), folder / "features.onnx")

    def render(self, points: np.ndarray) -> np.ndarray:
        """By the whole generator, averaged down to 256 × 256."""
        return np.stack([shrink(self.whole.decode(point), 256) for point in points])

    def _write_preview(self, model: onnx.ModelProto, scratch: Path) -> None:
        """Least squares give each 2 × 2 pixels of a 64 × 64 picture from their features, and the rest from the code."""
        model.graph.output[0].CopyFrom(helper.make_tensor_value_info(FEATURES, onnx.TensorProto.FLOAT, None))
        onnx.save(model, scratch)
        codes, features = self.codes[:RENDERED], Space.from_onnx(scratch).decode
        blocks = shrink(self.faces, 64).reshape(-1, 3, 32, 2, 32, 2).transpose(0, 1, 3, 5, 2, 4).reshape(-1, 12, 1024)
        x = np.stack([features(code).reshape(512, -1).astype(np.float16) for code in codes])
        usual, gram, moments = x.mean(0, dtype=np.float32), np.zeros((512, 512)), np.zeros((512, 12))
        for each, target in zip(x, blocks, strict=True):
            offsets = each - usual
            gram, moments = gram + offsets @ offsets.T, moments + offsets @ target.T
        head = np.linalg.solve(gram + 1e-4 * np.diag(gram.diagonal()), moments).T.astype(np.float32)
        rest = (blocks - np.stack([head @ each for each in x])).reshape(len(codes), -1)
        # Later layers set the colours, from the code. Its first 64 principal components serve for those.
        scores, spreads, axes = np.linalg.svd(codes - codes.mean(0), full_matrices=False)
        reduce, tint = axes[:64].T / spreads[:64], scores[:, :64].T @ rest
        shift = rest.mean(0) - codes.mean(0) @ reduce @ tint

        weights = {"head": head[..., None, None], "reduce": reduce, "tint": tint, "shift": shift}
        model.graph.initializer.extend(numpy_helper.from_array(w.astype("f4"), name) for name, w in weights.items())
        model.graph.initializer.append(numpy_helper.from_array(np.array([-1, 12, 32, 32]), "blocks"))
        steps = [("Conv", [FEATURES, "head"]), ("MatMul", ["z", "reduce"]), ("Gemm", ["p1", "tint", "shift"])]
        steps += [("Reshape", ["p2", "blocks"]), ("Add", ["p0", "p3"])]
        model.graph.node.extend(helper.make_node(kind, inputs, [f"p{i}"]) for i, (kind, inputs) in enumerate(steps))
        model.graph.node.append(helper.make_node("DepthToSpace", ["p4"], ["preview"], blocksize=2, mode="CRD"))
        model.graph.output[0].name = "preview"
        onnx.save(model, self.preview)
