"""Paths through a convolutional generator from the digit 0 to 1 that avoid 2, under a classifier's eye."""

import numpy as np
from common import COLORS, arguments, images, panels, tile
from sklearn.linear_model import LogisticRegression

from geodesica import Space

args = arguments(__doc__)
data, labels = images(args.data, [0, 1, 2, 3], 2000)
space = Space.fit(data, 8, labels, architecture="conv")
classifier = LogisticRegression(C=0.05, max_iter=1000).fit(data.reshape(len(data), -1), labels)
a, b = (space.codes[labels == label][:20] for label in (0, 1))
curves = {
    "straight": np.linspace(a, b, 45, axis=1),
    "shortest": space.path(a, b).sample(45),
    "avoiding": space.steer(avoid=2).path(a, b).sample(45),
}
frames = {name: space.decode(points.reshape(-1, 8)).reshape(20, 45, 28, 28) for name, points in curves.items()}

figure, (strips, plot) = panels(
    ["straight, shortest and avoiding, for two pairs", "probability of the avoided class"], 2, (5, 3)
)
tile(strips, np.stack([frames[name][pair, ::4] for pair in (0, 1) for name in frames]))
for color, (name, pictures) in zip(COLORS, frames.items(), strict=False):
    chances = classifier.predict_proba(pictures.reshape(-1, 784))[:, 2].reshape(20, 45)
    plot.plot(np.linspace(0, 1, 45), chances.mean(0), color=color, label=name)
    print(f"{name}: mean probability {chances.mean():.3f}, mean peak {chances.max(1).mean():.3f}, over 20 pairs")
plot.set(xticks=[0, 0.5, 1], yticks=[0, 0.2, 0.4], xlabel="share of the way")
plot.legend(frameon=False)
figure.savefig(args.picture, dpi=80)
