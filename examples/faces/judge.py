"""Scores that the steering never sees."""

import numpy as np
import timm
import torch
from generator import shrink
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TRAINING = np.arange(120, 360)


class Judge:
    """A logistic model on the features of ResNet-18 (Wightman, Touvron and Jégou, 2021), trained on other faces."""

    def __init__(self, attribute: str, faces: np.ndarray, positives: list[int]) -> None:
        self.attribute = attribute
        self.network = timm.create_model("resnet18.a1_in1k", pretrained=True, features_only=True, out_indices=[1, 2, 3])
        x, y = self._features(faces[TRAINING]), np.isin(TRAINING, positives)
        model = make_pipeline(StandardScaler(), LogisticRegression(C=0.02, class_weight="balanced", max_iter=1000))
        self.quality = cross_val_score(model, x, y, scoring="roc_auc").mean()
        self.model = model.fit(x, y)

    def _features(self, faces: np.ndarray) -> np.ndarray:
        # The generator's faces are aligned, so the mouth is always in one place.
        seen = faces[..., 156:220, 80:176] if self.attribute == "smiling" else shrink(faces, 128)
        with torch.no_grad():
            layers = self.network.eval()(torch.tensor(seen) / 0.45)
        return torch.cat([layer.mean((2, 3)) for layer in layers], 1).numpy()

    def __call__(self, faces: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(self._features(faces))[:, 1]


def edge_contrast(pictures: np.ndarray) -> np.ndarray:
    """The mean absolute difference between neighbouring pixels."""
    return np.mean([np.abs(np.diff(pictures, axis=axis)).mean((-3, -2, -1)) for axis in (-1, -2)], 0)
