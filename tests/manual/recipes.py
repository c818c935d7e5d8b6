"""Runs the commands of share/doc/recipes.md on two workers, and checks their results with NumPy."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

PAGE = Path(__file__).parents[2] / "share/doc/recipes.md"
BIN = Path(sys.argv.pop(1))


class Recipes(unittest.TestCase):
    def cook(self, heading):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        page = PAGE.read_text()
        for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.M | re.S):
            (folder / name).write_text(text)
        commands = re.search(rf"^## {heading}\n.*?```sh\n(.*?)```", page, re.M | re.S)[1]
        path = f"{BIN}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        script = commands.replace("jcl run", "jcl run --balance=even --json")
        done = subprocess.run(
            ["jcl", "launch", "--local", "2", "--", "sh", "-ec", script],
            cwd=folder,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn('"items":0', done.stdout, "a worker was left out")
        return lambda name: np.load(folder / name)

    def test_stencil(self):
        load = self.cook("A 3-D stencil")
        u = load("block.npy")
        inside = (slice(1, -1),) * 3
        for _ in range(20):
            u[inside] = sum(np.roll(u, step, axis) for axis in range(3) for step in (-1, 1))[inside] / 6
        np.testing.assert_allclose(load("warm.npy"), u, rtol=1e-5)

    def test_transpose(self):
        load = self.cook("A transpose")
        np.testing.assert_array_equal(load("transposed.npy"), load("matrix.npy").astype("f4").T)

    def test_tally(self):
        rings = self.cook("A tally")("rings.npy")
        self.assertEqual(rings.sum(), 10**6)
        self.assertAlmostEqual(rings[:10].sum() / 10**6, np.pi / 4, delta=0.005)

    def test_list(self):
        load = self.cook("A list")
        expected = np.flatnonzero(load("signal.npy").astype("f4") > np.float32(0.99))
        np.testing.assert_array_equal(np.sort(load("found.npy")[: load("count.npy")[0]]), expected)

    def test_batch(self):
        load = self.cook("A batch")
        for n in range(12):
            np.testing.assert_array_equal(load(f"out/day{n}.npy"), load(f"in/day{n}.npy").astype("f4").T)


unittest.main()
