"""Runs the samples that analyse a file, in a folder of the test's own."""

import os
import re
import subprocess
import tempfile
import types
import unittest
from pathlib import Path

import numpy as np

BIN = Path(os.environ["JCL_BIN_DIR"])
RESULTS = {
    "kmeans": ["centres", "labels"],
    "pca": ["mean", "covariance", "components", "variances"],
    "histogram": ["counts", "edges"],
}


class SampleCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, data):
        """The path of a file that holds `data`, which may already be a path."""
        if isinstance(data, str | Path):
            return data
        np.save(self.folder / name, data)
        return name

    def execute(self, *words, workers=0):
        """Runs a program of the build, on so many workers or else in its own process."""
        launch = [BIN / "jcl", "launch", "--local", workers, "--"] if workers else []
        words = [str(word) for word in [*launch, BIN / words[0], *words[1:]]]
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=300)

    def sample(self, name, data, *flags, start=None, workers=0):
        """Runs a sample that must succeed, with a share for every worker. Returns its arrays and what it printed."""
        flags += tuple(f"--{result}={result}.npy" for result in RESULTS[name])
        if start is not None:
            flags += ("--start", self.file("start.npy", start))
        if workers:
            flags += ("--balance", "even")
        done = self.execute(f"sample-{name}", self.file("data.npy", data), *flags, workers=workers)
        self.assertEqual(done.returncode, 0, done.stderr)
        if workers:
            shares = re.findall(r"([\d.]+)% +busy .*\((127\.0\.0\.1:\d+)\)", done.stdout)
            self.assertEqual(len({worker for share, worker in shares if float(share) > 0}), workers, done.stdout)
        arrays = {result: np.load(self.folder / f"{result}.npy") for result in RESULTS[name]}
        return types.SimpleNamespace(out=done.stdout, err=done.stderr, **arrays)

    def assert_histogram(self, result, data, bins, span=None):
        counts, edges = np.histogram(data, bins, span)
        np.testing.assert_array_equal(result.edges, edges, strict=True)
        np.testing.assert_array_equal(result.counts, counts, strict=True)
