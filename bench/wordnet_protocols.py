"""WordNet's nouns in two dimensions, beside the construction of Sala et al. (2018), under their score and under ours.

They give every link of a breadth-first tree one great length, so that distances rank as the numbers of links between
the nodes do. That limit stands in for their points here, with ties in their favour. They rank each node's direct
parents and children; we rank all its ancestors. Both are averaged over 2,000 random nodes.
"""

import tempfile
from pathlib import Path

import numpy as np
from program import print_header, print_row
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, breadth_first_tree, shortest_path
from wordnet import write_nouns

from geodesica import Hierarchy


def average_precision(farness: np.ndarray, node: int, wanted: np.ndarray) -> float:
    others = np.sort(np.delete(farness, [node, *wanted]))
    nearer = np.searchsorted(others, np.sort(farness[wanted]))
    return float(np.mean(1 / (1 + nearer / np.arange(1, len(wanted) + 1))))


with tempfile.TemporaryDirectory() as folder:
    write_nouns(file := Path(folder) / "nouns.tsv")
    model = Hierarchy.fit(file, 2, epochs=1)
    numbers = {name: i for i, name in enumerate(model.names)}
    links = np.array([numbers[name] for name in file.read_text().split()], np.int32).reshape(-1, 2)
up = csr_array((np.ones(len(links)), tuple(links.T)), (len(numbers),) * 2)
both, root = up + up.T, int(np.argmin(up.sum(1)))
tree, rooms = breadth_first_tree(both, root), 1 - (model.points**2).sum(1)
scores = []
for node in np.random.default_rng(0).choice(np.delete(np.arange(len(numbers)), root), 2000, replace=False):
    theirs = shortest_path(tree, "D", directed=False, indices=node)
    ours = ((model.points - model.points[node]) ** 2).sum(1) / rooms
    targets = both[[node]].indices, breadth_first_order(up, node, return_predecessors=False)[1:]
    scores.append([[average_precision(farness, node, wanted) for wanted in targets] for farness in (theirs, ours)])
print_header("MAP", "of direct parents and children", "of all ancestors")
for name, row in zip(("Sala et al.", "geodesica"), np.mean(scores, 0), strict=True):
    print_row(name, *(f"{score:.3f}" for score in row))
