"""Whole programs on three workers against NumPy, also when one worker is killed on the way."""

import h5py
import numpy as np
import pytest
from conftest import start_workers

import jcl


class Cluster:
    def __init__(self, workers, kills):
        # With no shared memory, what a worker holds is lost with it.
        self.grid = jcl.Grid.connect(list(workers), shared_memory=not kills)
        self.victim = list(workers.values())[1] if kills else None

    def halfway(self):
        if self.victim:
            self.victim.kill()


@pytest.fixture(params=[False, True], ids=["unbroken", "killed"])
def cluster(request):
    with start_workers(3) as workers:
        made = Cluster(workers, request.param)
        yield made
        devices = made.grid.report().devices
        assert all(one.items > 0 for one in devices)
        assert [bool(one.lost) for one in devices] == [False, request.param, False]


def test_a_stencil_on_an_hdf5_file(cluster, tmp_path):
    step = jcl.Program.from_source("""
        kernel void relax(global const float* now, global float* next, int width, int height) {
            int x = get_global_id(0), y = get_global_id(1);
            next[y * width + x] = 0.25f * (now[y * width + (x + 1) % width] + now[y * width + (x + width - 1) % width]
                + now[(y + 1) % height * width + x] + now[(y + height - 1) % height * width + x]);
        }""").kernel("relax")
    expected = np.random.default_rng(1).random((300, 256), "f4")
    with h5py.File(tmp_path / "field.h5", "w") as file:
        file["start"] = expected
        now, following = jcl.Buffer(file["start"]), jcl.Buffer.zeros((300, 256), "f4")
        for index in range(20):
            future = cluster.grid.submit(step, range=(256, 300), args=[now, following, 256, 300], policy="even")
            now, following = following, now
            if index == 10:
                future.result()
                cluster.halfway()
        file["end"] = now
    for _ in range(20):
        right, left, below, above = (np.roll(expected, by, axis) for axis in (1, 0) for by in (-1, 1))
        expected = np.float32(0.25) * (right + left + below + above)
    with h5py.File(tmp_path / "field.h5") as file:
        np.testing.assert_array_equal(file["end"], expected)


def test_a_photon_tally(cluster):
    walk = jcl.Program.from_source("""
        kernel void walk(uint batch, global uint* absorbed) {
            uint state = (batch * get_global_size(0) + get_global_id(0)) * 2654435761u;
            int depth = 0;
            for (int event = 0; event < 50 && depth >= 0; ++event) {
                state = state * 1664525u + 1013904223u;
                if (state >> 28 == 0) {
                    atomic_inc(&absorbed[depth]);
                    return;
                }
                depth += (state >> 20 & 3) != 0 ? 1 : -1;
            }
        }""").kernel("walk")
    photons, batches = 30_000, 6
    absorbed = np.zeros(64, "u4")
    for batch in range(batches):
        future = cluster.grid.submit(walk, range=photons, args=[batch, absorbed], policy="even")
        if batch == 2:
            future.result()
        if batch == 3:
            cluster.halfway()
    future.result()

    state = np.arange(photons * batches, dtype="u4") * np.uint32(2654435761)
    depth, expected = np.zeros(state.size, int), np.zeros(64, int)
    for _ in range(50):
        state = state * np.uint32(1664525) + np.uint32(1013904223)
        ends = state >> 28 == 0
        expected += np.bincount(depth[ends], minlength=64)
        depth = depth + np.where(state >> 20 & 3, 1, -1)
        state, depth = state[~ends & (depth >= 0)], depth[~ends & (depth >= 0)]
    np.testing.assert_array_equal(absorbed, expected)


def test_k_means(cluster):
    assign = jcl.Program.from_source("""
        void assign(size_t i, global const float2* points, global const float2* centres, int k,
                    jcl_object(float) sums, jcl_object(ulong) counts) {
            int best = 0;
            for (int c = 1; c < k; ++c)
                best = distance(points[i], centres[c]) < distance(points[i], centres[best]) ? c : best;
            jcl_fold(sums, 2 * best, points[i].x);
            jcl_fold(sums, 2 * best + 1, points[i].y);
            jcl_fold(counts, best, 1);
        }""").reduction("assign")
    random = np.random.default_rng(2)
    corners = np.array([[0, 0], [0, 9], [9, 0], [9, 9]])
    points = (corners[random.integers(4, size=20_000)] + random.uniform(-1, 1, (20_000, 2))).astype("f4")
    resident = jcl.Buffer(points)
    centres = expected = (corners * 0.5 + 2).astype("f4")
    sums, counts = np.zeros((4, 2)), np.zeros((4, 1), "u8")
    for iteration in range(4):
        args = [jcl.in_(resident, jcl.slice(2)), jcl.in_(centres), 4, jcl.reduce(sums), jcl.reduce(counts)]
        cluster.grid.submit(assign, range=len(points), args=args, policy="even").result()
        centres = (sums / counts).astype("f4")
        labels = np.linalg.norm(points[:, None] - expected, axis=2).argmin(axis=1)
        expected = np.array([points[labels == c].mean(axis=0, dtype="f8") for c in range(4)])
        np.testing.assert_array_equal(counts.ravel(), np.bincount(labels))
        np.testing.assert_allclose(centres, expected, rtol=1e-6)
        if iteration == 1:
            cluster.halfway()
