"""A WGAN with five latents on three digits: samples and interpolants, without and with a metric on data space."""

import numpy as np
from common import arguments, images, panels, tile
from scipy.spatial import KDTree
from sklearn.decomposition import PCA

from geodesica import Space, score

args = arguments(__doc__)
data, labels = images(args.data, [0, 1, 2], 2000)
space = Space.fit(data, 5, labels, model="wgan")
steered = space.steer({"projection": {"components": 10}, "term": [{"kind": "support"}]})
pca = PCA(10, random_state=0).fit(data.reshape(len(data), -1))
real = pca.transform(data.reshape(len(data), -1))

samples = {
    "from the prior": space.sample_prior(2000),
    "by the plain metric": space.sample(2000).points,
    "with the ambient metric": steered.sample(2000).points,
}
ends = samples["with the ambient metric"][:60].reshape(2, 30, 5)
paths = {"shortest paths": space.path(*ends), "paths with the ambient metric": steered.path(*ends)}
curves = {"straight lines": np.linspace(ends[0], ends[1], 46, axis=1)} | {
    name: p.sample(46) for name, p in paths.items()
}

figure, axes = panels([*samples, *curves], 3, (4, 2.7))
for ax, (name, z) in zip(axes, samples.items(), strict=False):
    frames = space.decode(z)
    tile(ax, frames[:60].reshape(6, 10, 28, 28))
    precision, recall = score(real, pca.transform(frames.reshape(len(z), -1)))
    print(f"{name}: precision {precision:.3f}, recall {recall:.3f}, on ten principal components")
for ax, (name, z) in zip(axes[3:], curves.items(), strict=True):
    frames = space.decode(z.reshape(-1, 5)).reshape(30, 46, 28, 28)
    tile(ax, frames[:6, ::5])
    gaps = KDTree(real).query(pca.transform(frames.reshape(-1, 784)))[0].reshape(30, 46)
    converged = f"; {np.sum(paths[name].status == 'converged')} of 30 converged" if name in paths else ""
    print(f"{name}: the farthest frame lies {gaps.max(1).mean():.2f} from the data, on average{converged}")
figure.savefig(args.picture, dpi=80)
