"""Holds k-means and PCA against scikit-learn, and the histogram against NumPy, on 1 to 5 workers."""

import re
import unittest
from pathlib import Path

import numpy as np
from PIL import Image
from sample_case import SampleCase
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

WORKERS = range(1, 6)
PHOTO = datasets.load_sample_image("china.jpg")
DATA = {"iris": datasets.load_iris().data, "digits": datasets.load_digits().data, "photo": PHOTO}
CLUSTERS = {"iris": 3, "digits": 10, "photo": 16}

# A pixel within a rounding of two centres may go to either, and all those of its colour with it.
PHOTO_BOUNDS = {"bound": 1e-4, "strays": 27}

largest = {}


def tearDownModule():
    print("\nThe largest differences:")
    for (subject, measure), difference in largest.items():
        print(f"  {subject:20}{measure:14}{difference:.2g}")


def rows_of(data):
    return data.reshape(-1, data.shape[-1]).astype(float)


def relative(actual, expected):
    """The largest difference, as a part of the largest number expected."""
    return np.abs(actual - expected).max() / np.abs(expected).max()


class Agreement(SampleCase):
    def within(self, subject, measure, difference, bound):
        largest[subject, measure] = max(largest.get((subject, measure), 0), difference)
        self.assertLessEqual(difference, bound, f"{subject}: {measure}")

    def compare_kmeans(self, name, result, model, offset=0, bound=1e-6, strays=0):
        subject = f"k-means of {name}"
        iterations, inertia = re.search(r"Converged after (\d+) iterations.* of (\S+)", result.out).groups()
        self.within(subject, "centres", relative(result.centres - offset, model.cluster_centers_), bound)
        self.within(subject, "labels", np.count_nonzero(result.labels.ravel() != model.labels_), strays)
        self.within(subject, "inertia", relative(float(inertia), model.inertia_), bound)
        self.within(subject, "iterations", abs(int(iterations) - model.n_iter_), 0)

    def compare_pca(self, name, result, rows, offset=0):
        subject = f"PCA of {name}"
        model = PCA(svd_solver="full").fit(rows)
        self.within(subject, "mean", np.abs(result.mean - offset - model.mean_).max() / rows.std(axis=0).max(), 1e-6)
        self.within(subject, "covariance", relative(result.covariance, np.cov(rows.T)), 1e-6)
        self.within(subject, "variances", relative(result.variances, model.explained_variance_), 1e-6)

        # An axis has no sign, and those with next to no variance have no definite direction either.
        definite = model.explained_variance_ > 1e-4 * model.explained_variance_[0]
        signs = np.sign((result.components * model.components_).sum(axis=1, keepdims=True))
        self.within(subject, "components", np.abs(signs * result.components - model.components_)[definite].max(), 1e-4)
        np.testing.assert_allclose(result.components @ result.components.T, np.eye(rows.shape[1]), atol=1e-12)
        np.testing.assert_array_equal(result.components.max(axis=1), np.abs(result.components).max(axis=1))

    def test_kmeans(self):
        for name, data in DATA.items():
            # Off the data's lattice, where a point is often as near to one centre as to another.
            random = np.random.default_rng(1)
            start = random.choice(rows_of(data), CLUSTERS[name], replace=False)
            start += random.uniform(-0.01, 0.01, start.shape)
            model = KMeans(len(start), init=start, n_init=1).fit(rows_of(data))
            bounds = PHOTO_BOUNDS if name == "photo" else {}
            for workers in WORKERS:
                with self.subTest(name, workers=workers):
                    result = self.sample("kmeans", data, start=start, workers=workers)
                    self.assertEqual(result.labels.shape, data.shape[:-1])
                    self.compare_kmeans(name, result, model, **bounds)

    def test_ties_go_to_the_first_centre(self):
        # So they do in scikit-learn's "elkan". Its "lloyd" expands the square, and so leaves them to rounding.
        start = np.random.default_rng(2).choice(rows_of(PHOTO), 16, replace=False)
        model = KMeans(16, init=start, n_init=1, algorithm="elkan").fit(rows_of(PHOTO))
        self.compare_kmeans("photo", self.sample("kmeans", PHOTO, start=start, workers=2), model, **PHOTO_BOUNDS)

    def test_pca(self):
        for name, data in DATA.items():
            for workers in WORKERS:
                with self.subTest(name, workers=workers):
                    self.compare_pca(name, self.sample("pca", data, workers=workers), rows_of(data))

    def test_histogram(self):
        for workers in WORKERS:
            with self.subTest(workers=workers):
                self.assert_histogram(self.sample("histogram", PHOTO, "--bins", 51, workers=workers), PHOTO, 51)

    def test_large_offset(self):
        data = DATA["iris"] + 1e9
        rows, start = data - 1e9, data[[0, 60, 120]]
        model = KMeans(3, init=start - 1e9, n_init=1, tol=0).fit(rows)
        self.compare_kmeans("iris+1e9", self.sample("kmeans", data, "--tolerance", 0, start=start), model, 1e9)
        self.compare_pca("iris+1e9", self.sample("pca", data), rows, 1e9)

    def test_empty_cluster_takes_the_farthest_point(self):
        start = np.vstack([DATA["iris"][[0, 60]], [50, 50, 50, 50]])
        model = KMeans(3, init=start, n_init=1).fit(DATA["iris"])
        self.compare_kmeans("iris", self.sample("kmeans", DATA["iris"], start=start, workers=2), model)

    def test_pca_of_millions_of_rows(self):
        random = np.random.default_rng(2)
        rows = random.exponential(size=(3_000_001, 3)) @ random.normal(size=(3, 3)) + 1000
        self.compare_pca("3M rows", self.sample("pca", rows, workers=2), rows)

    def test_photograph_in_k_colours(self):
        jpeg = Path(datasets.__file__).parent / "images/china.jpg"
        result = self.sample("kmeans", jpeg, "--clusters", 16, "--picture", "few.png", workers=2)
        picture = np.asarray(Image.open(self.folder / "few.png"))
        np.testing.assert_array_equal(picture, np.floor(result.centres + 0.5)[result.labels])
        self.assertEqual(len(np.unique(result.labels)), 16)
        model = KMeans(16, n_init=1, random_state=0).fit(rows_of(PHOTO))
        self.assertLess(((rows_of(picture) - rows_of(PHOTO)) ** 2).sum(), 1.05 * model.inertia_)

    def test_repeatable(self):
        first, second, other = (
            self.sample("kmeans", DATA["iris"], "--clusters", 3, "--repeatable", "--seed", seed, workers=3)
            for seed in (5, 5, 6)
        )
        self.assertEqual(first.centres.tobytes(), second.centres.tobytes())
        self.assertNotEqual(first.centres.tobytes(), other.centres.tobytes())


if __name__ == "__main__":
    unittest.main()
