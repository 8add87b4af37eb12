"""DeepWalk (Perozzi et al. 2014): vectors for a graph's nodes, from random walks.

python examples/deepwalk.py graph.edges 0 17
"""

import argparse

import numpy as np
from numpy.typing import NDArray

import w2vrs


def random_walks(
    edges: NDArray[np.int64], walks_per_node: int = 10, length: int = 40, seed: int = 1
) -> NDArray[np.int64]:
    """Uniform walks from every node of an undirected graph, a walk a row."""
    random = np.random.default_rng(seed)
    nodes, ends = np.unique(edges.ravel(), return_inverse=True)
    degrees = np.bincount(ends)
    first_neighbour = np.cumsum(degrees) - degrees
    # Edge i has its ends at 2i and 2i + 1, so flipping the last bit gives the other end.
    neighbours = ends[np.argsort(ends, kind="stable") ^ 1]
    steps = [random.permutation(np.repeat(np.arange(len(nodes)), walks_per_node))]
    for _ in range(length - 1):
        here = steps[-1]
        steps.append(neighbours[first_neighbour[here] + random.integers(degrees[here])])
    walks: NDArray[np.int64] = nodes[np.stack(steps, axis=1)]
    return walks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", help="two node numbers a line")
    parser.add_argument("queries", nargs="*", type=int, help="nodes to find neighbours for")
    options = parser.parse_args()

    edges = np.loadtxt(options.edges, np.int64, usecols=(0, 1), encoding="utf-8-sig")
    model = w2vrs.Word2Vec(sg=True, vector_size=128, window=10, min_count=0, epochs=3)
    wv = model.fit(random_walks(edges)).wv
    for node in options.queries:
        print(f"{node}:", *(key for key, _ in wv.most_similar(node, topn=5)))
