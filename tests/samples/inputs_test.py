"""What k-means, PCA and the histogram make of unusual and wrong input."""

import unittest

import numpy as np
from PIL import Image
from sample_case import RESULTS, SampleCase

# Every new shape costs a build, so most cases have 4 columns and 3 clusters, as the iris data has.
POINTS = np.random.default_rng(1).integers(0, 20, (90, 4)) + np.repeat([0, 50, 100], 30)[:, None]
LABELS = np.repeat([0, 1, 2], 30)
START = POINTS[[0, 30, 60]]
FLAGS = {"kmeans": ["--clusters", 1], "pca": [], "histogram": []}


class UnusualInput(SampleCase):
    def assert_clustered(self, result, points, labels=LABELS):
        np.testing.assert_array_equal(result.labels, labels)
        np.testing.assert_allclose(result.centres, [points[labels == k].mean(axis=0) for k in range(3)], rtol=1e-6)

    def test_types_and_orders(self):
        for kind in "i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", ">f4", ">f8":
            with self.subTest(kind):
                points = POINTS + 0.0 if "u" in kind else POINTS - 110.0
                data = np.asfortranarray(points.astype(kind))
                self.assert_clustered(self.sample("kmeans", data, start=data[[0, 30, 60]]), points)

    def test_extreme_sizes(self):
        for scale in 1e-140, 1e140:
            self.assert_clustered(self.sample("kmeans", POINTS * scale, start=START * scale), POINTS * scale)
        data = POINTS * [1e-140, 1, 1e-30, 1e140]
        np.testing.assert_allclose(self.sample("pca", data).covariance, np.cov(data.T), rtol=1e-6)

    def test_vector_is_one_column(self):
        self.assert_clustered(self.sample("kmeans", POINTS[:, 0], start=START[:, 0]), POINTS[:, :1])
        np.testing.assert_allclose(self.sample("pca", POINTS[:, 0]).variances, [POINTS[:, 0].var(ddof=1)], rtol=1e-6)

    def test_nan_and_infinity_are_left_out(self):
        data, labels = POINTS.astype(float), LABELS.copy()
        data[[0, 41, 89], [1, 3, 0]] = np.nan, np.inf, -np.inf
        labels[[0, 41, 89]] = -1
        result = self.sample("kmeans", data, start=START)
        self.assert_clustered(result, data, labels)
        self.assertIn("left out 3 of 90 rows", result.err)
        np.testing.assert_allclose(self.sample("pca", data).covariance, np.cov(data[labels >= 0].T), rtol=1e-6)
        result = self.sample("histogram", data)
        self.assert_histogram(result, data[np.isfinite(data)], 10)
        self.assertIn("left out 3 NaNs and infinities", result.err)

    def test_equal_starting_centres_part(self):
        result = self.sample("kmeans", POINTS, start=START[[0, 0, 0]])
        self.assertEqual(len(np.unique(result.labels)), 3)
        self.assert_clustered(result, POINTS, result.labels)

    def test_fewer_distinct_points_than_clusters(self):
        data = np.repeat([[0.1, 0.2, 0.3, 0.7], [1 / 3, 5.3, 0.9, 1.1]], [37, 53], axis=0)
        result = self.sample("kmeans", data, "--clusters", 3)
        self.assertIn("Converged", result.out)
        self.assertIn("1 of the 3 clusters ended empty", result.err)
        np.testing.assert_allclose(result.centres[result.labels], data, atol=1e-6)
        self.assertTrue(np.isfinite(result.centres).all())

    def test_a_cluster_for_each_point(self):
        result = self.sample("kmeans", START, "--clusters", 3)
        np.testing.assert_array_equal(result.centres[result.labels], START)

    def test_no_iterations_only_label(self):
        result = self.sample("kmeans", POINTS, "--iterations", 0, start=START)
        self.assertIn("Not converged after 0 iterations", result.out)
        np.testing.assert_array_equal(result.centres, START)
        np.testing.assert_array_equal(result.labels, LABELS)

    def test_picture_of_floats(self):
        data = np.repeat([[0, 0.2, 1, 1], [2, -1, 0.4, 1], [0.6, 0.6, 0.6, 0.8], [np.nan, 1, 1, 1]], 5, axis=0)
        self.sample("kmeans", data.reshape(4, 5, 4), "--clusters", 3, "--picture", "few.png")
        expected = [[0, 51, 255, 255], [255, 0, 102, 255], [153, 153, 153, 204], [0, 0, 0, 0]]
        np.testing.assert_array_equal(np.asarray(Image.open(self.folder / "few.png"))[:, 4], expected)

    def test_pca_without_spread(self):
        result = self.sample("pca", np.full((3, 4), 2.5))
        np.testing.assert_array_equal(result.mean, [2.5] * 4)
        np.testing.assert_array_equal(result.variances, [0] * 3)
        np.testing.assert_array_equal(result.components @ result.components.T, np.eye(3))

    def test_pca_keeps_the_first(self):
        np.testing.assert_allclose(
            self.sample("pca", POINTS, "--keep", 2).components, self.sample("pca", POINTS).components[:2], atol=1e-4
        )

    def test_histogram_at_its_edges(self):
        for kind in np.float32, np.float64:
            edges = np.histogram_bin_edges(np.zeros(1, kind), 10, (-0.7, 1.3))
            data = np.concatenate([edges, np.nextafter(edges, kind(9)), np.nextafter(edges, kind(-9))])
            self.assert_histogram(self.sample("histogram", data, "--range", "-0.7,1.3"), data, 10, (-0.7, 1.3))
            self.assert_histogram(self.sample("histogram", data), data, 10)

    def test_histogram_of_other_data(self):
        for data in np.zeros(0), np.full(5, 7.0), np.array(3.0), POINTS + 1e12, POINTS * -(2**50):
            self.assert_histogram(self.sample("histogram", data), data, 10)
        self.assert_histogram(self.sample("histogram", np.full(3, np.nan)), np.zeros(0), 10)


class WrongInput(SampleCase):
    def refused(self, status, message, name, data, *flags):
        """Expects that status and message, and the folder as it was."""
        path, old = self.file("data.npy", data), self.file("old.npy", [1, 2, 3])

        def contents():
            return {path.name: path.read_bytes() for path in self.folder.iterdir()}

        before = contents()
        done = self.execute(f"sample-{name}", path, f"--{RESULTS[name][0]}", old, *flags)
        self.assertIn(message, done.stderr)
        self.assertEqual(done.returncode, status)
        self.assertEqual(contents(), before)

    def test_files(self):
        whole = (self.folder / self.file("whole.npy", POINTS)).read_bytes()
        for name, data in {"cut.npy": whole[:-1], "text.npy": b"1,2,3,4,5", "a.csv": b"1", "a.png": b"?" * 999}.items():
            (self.folder / name).write_bytes(data)
        for name, flags in FLAGS.items():
            self.refused(1, "missing.npy", name, "missing.npy", *flags)
            self.refused(1, "is truncated", name, "cut.npy", *flags)
            self.refused(1, "is not a .npy file", name, "text.npy", *flags)
            self.refused(1, "must end in .npy", name, "a.csv", *flags)
            self.refused(1, "cannot be read as a picture", name, "a.png", *flags)
            self.refused(1, "holds elements of type", name, np.array(["a", "b"]), *flags)

    def test_tables(self):
        for name in "kmeans", "pca":
            self.refused(1, "is empty", name, np.zeros((0, 4)), *FLAGS[name])
            self.refused(1, "is empty", name, np.zeros((4, 0)), *FLAGS[name])
            self.refused(1, "every row", name, [[1, np.nan], [np.inf, 2]], *FLAGS[name])
            self.refused(1, "too far apart", name, [-1e308, 1e308], *FLAGS[name])

    def test_kmeans(self):
        self.refused(1, "cannot make 91 clusters of 90 points", "kmeans", POINTS, "--clusters", 91)
        self.refused(1, "cannot make 3 clusters of 2 points", "kmeans", [1, np.nan, 2], "--clusters", 3)
        for message, start in {
            "not centres of shape [K, 4]": START.T,
            "holds a NaN": START * np.nan,
            "too far from the data": START * 1e30,
            "cannot make 180 clusters": np.vstack([POINTS, POINTS]),
        }.items():
            self.refused(1, message, "kmeans", POINTS, "--start", self.file("start.npy", start))
        self.refused(1, "shape [2, 4]", "kmeans", POINTS, "--start", self.file("start.npy", START), "--clusters", 2)
        self.refused(1, "--picture needs", "kmeans", POINTS, "--clusters", 2, "--picture", "few.png")
        self.refused(2, "give --clusters or --start", "kmeans", POINTS)
        self.refused(2, "whole number from 1", "kmeans", POINTS, "--clusters", 0)
        self.refused(2, "cannot be negative", "kmeans", POINTS, "--clusters", 2, "--tolerance", -1)

    def test_pca(self):
        self.refused(1, "at least 2 rows", "pca", POINTS[:1])
        self.refused(1, "cannot keep 5 components", "pca", POINTS, "--keep", 5)
        self.refused(1, "8193 columns are too many", "pca", np.zeros((2, 8193)))
        self.refused(1, "too large for float64", "pca", POINTS * 1e200)

    def test_histogram(self):
        self.refused(1, "too narrow for float32", "histogram", np.float32([1e8, 1e8 + 8]))
        self.refused(1, "too wide for float64", "histogram", [-1e308, 1e308])
        self.refused(2, "lower end first", "histogram", POINTS, "--range", "2,1")
        for span in "1", "1,2,3", "0,nan":
            self.refused(2, "2 finite numbers", "histogram", POINTS, "--range", span)

    def test_outputs(self):
        (self.folder / "link.npy").symlink_to("data.npy")
        for name, flags in FLAGS.items():
            output = f"--{RESULTS[name][1]}"
            self.refused(2, "would replace the input", name, POINTS, *flags, output, "link.npy")
            self.refused(2, "name the same file", name, POINTS, *flags, output, "./old.npy")
            self.refused(2, "ends in .npy", name, POINTS, *flags, output, "result.csv")
            self.refused(1, "its folder does not exist", name, POINTS, *flags, output, "no/result.npy")
        self.refused(2, "would replace the input", "kmeans", POINTS, "--start", "old.npy")

    def test_command_line(self):
        self.refused(2, "unknown flag --bin", "histogram", POINTS, "--bin", 3)
        self.refused(2, "--bins needs a value", "histogram", POINTS, "--bins")
        self.refused(2, "--bins is given twice", "histogram", POINTS, "--bins", 3, "--bins=4")
        self.refused(2, "takes no value", "histogram", POINTS, "--repeatable=no")
        self.refused(2, "too many arguments", "histogram", POINTS, "other.npy")
        self.refused(2, "fastest", "histogram", POINTS, "--balance", "fastest")
        for name, results in RESULTS.items():
            done = self.execute(f"sample-{name}", "--help")
            self.assertEqual(done.returncode, 0)
            for result in results:
                self.assertIn(f"--{result} FILE.npy", done.stdout)


if __name__ == "__main__":
    unittest.main()
