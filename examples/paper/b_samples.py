"""A WGAN with five latents on three classes of images: samples from the prior and by a metric on ten components."""

from common import arguments, images, panels, tile
from sklearn.decomposition import PCA

from geodesica import Space, score

args = arguments(__doc__)
data, labels = images(args.data, [0, 1, 7], 2000)
space = Space.fit(data, 5, labels, model="wgan").steer(
    {"projection": {"components": 10}, "term": [{"kind": "support"}]}
)
pca = PCA(10, random_state=0).fit(data.reshape(len(data), -1))
figure, axes = panels(["from the prior", "by the metric"], 2, (4.5, 3))
for ax, z in zip(axes, (space.sample_prior(2000), space.sample(2000).points), strict=True):
    frames = space.decode(z)
    tile(ax, frames[:60].reshape(6, 10, 28, 28))
    precision, recall = score(*(pca.transform(x.reshape(len(x), -1)) for x in (data, frames)))
    print(f"{ax.get_title()}: precision {precision:.3f}, recall {recall:.3f}, on ten principal components")
figure.savefig(args.picture, dpi=80)
