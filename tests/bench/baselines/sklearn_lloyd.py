"""Runs scikit-learn's k-means, one Lloyd iteration for each line of input.

usage: sklearn_lloyd.py POINTS DIMENSIONS CLUSTERS ITERATIONS

POINTS is a file of float32, and its first points are the starting centres. The lines
printed are the version, the seconds of each iteration, and the centres.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn.cluster import KMeans, _kmeans


def paced(iteration: Callable[..., None]) -> Callable[..., None]:
    """Times the iteration itself, since the rest of `fit` takes as long as several."""

    def run(*args: Any, **keywords: Any) -> None:
        if not keywords.get("update_centers", True):  # The labelling at the end.
            iteration(*args, **keywords)
            return
        if not sys.stdin.readline():
            sys.exit(1)
        start = time.perf_counter()
        iteration(*args, **keywords)
        print(time.perf_counter() - start, flush=True)

    return run


def main() -> None:
    dimensions, clusters, iterations = map(int, sys.argv[2:])
    points = np.fromfile(sys.argv[1], np.float32).reshape(-1, dimensions)
    print(sklearn.__version__, flush=True)
    _kmeans.lloyd_iter_chunked_dense = paced(_kmeans.lloyd_iter_chunked_dense)
    model = KMeans(
        clusters,
        init=points[:clusters],
        n_init=1,
        max_iter=iterations,
        tol=0,
        algorithm="lloyd",
    ).fit(points)
    print(*model.cluster_centers_.ravel(), flush=True)


if __name__ == "__main__":
    main()
