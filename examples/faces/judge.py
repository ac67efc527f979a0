"""Scores that the steering never sees."""

from collections.abc import Callable

import numpy as np
import timm
import torch
from pictures import shrink
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TRAINING = np.arange(120, 360)
RESNET = timm.create_model("resnet18.a1_in1k", pretrained=True, features_only=True, out_indices=[1, 2, 3]).eval()


def network_features(pictures: np.ndarray) -> np.ndarray:
    """Of ResNet-18 (Wightman, Touvron and Jégou, 2021), averaged over the picture."""
    with torch.no_grad():
        return torch.cat([layer.mean((2, 3)) for layer in RESNET(torch.tensor(pictures) / 0.45)], 1).numpy()


def whole_face(faces: np.ndarray) -> np.ndarray:
    return network_features(shrink(faces, 128))


# The generator's faces are aligned, so the mouth and the top of the head are always in one place.
def mouth(faces: np.ndarray) -> np.ndarray:
    return network_features(faces[..., 156:220, 80:176])


def hair_colour(faces: np.ndarray) -> np.ndarray:
    return faces[..., 8:36, 96:160].mean((2, 3))


class Judge:
    """A logistic model on some features of a face, trained on other faces. `penalty` is scikit-learn's 1 / C."""

    def __init__(
        self, features: Callable[[np.ndarray], np.ndarray], penalty: float, faces: np.ndarray, positives: list[int]
    ) -> None:
        self.features = features
        x, y = features(faces[TRAINING]), np.isin(TRAINING, positives)
        model = make_pipeline(
            StandardScaler(), LogisticRegression(C=1 / penalty, class_weight="balanced", max_iter=1000)
        )
        self.quality = cross_val_score(model, x, y, scoring="roc_auc").mean()
        self.model = model.fit(x, y)

    def __call__(self, faces: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(self.features(faces))[:, 1]


def edge_contrast(pictures: np.ndarray) -> np.ndarray:
    """The mean absolute difference between neighbouring pixels."""
    return np.mean([np.abs(np.diff(pictures, axis=axis)).mean((-3, -2, -1)) for axis in (-1, -2)], 0)
