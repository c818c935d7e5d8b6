import concurrent.futures
import pickle

import numpy as np
import pytest

import jcl

PARTICLE = np.dtype([("place", "f4", 2), ("kind", "i4"), ("mass", "f4")])


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f2", "i8", "f8", "c8", PARTICLE])
@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (2, 3, 4)])
def test_a_buffer_keeps_its_shape_and_dtype(dtype, shape):
    array = np.arange(np.prod(shape)).reshape(shape).astype(dtype).T
    for buffer in jcl.Buffer(array), pickle.loads(pickle.dumps(jcl.Buffer(array))):
        np.testing.assert_array_equal(np.asarray(buffer), array, strict=True)


KEYS = [2, -1, np.int64(3), slice(1, 4), slice(None, None, -2), slice(5, 0, -3), slice(4, 2), slice(1, 99, 4), ...]
KEYS += [(1, 2), (slice(2, None), -1), (..., 1), (3, [0, 2]), ([0, 5], 1), (None, 1), (), True]


@pytest.mark.parametrize("key", KEYS, ids=repr)
def test_indexing_is_numpys(grid, program, key):
    array = np.arange(18, dtype="f4").reshape(6, 3)
    buffer = jcl.Buffer(array)
    grid.submit(program.kernel("scale"), range=18, args=[2, buffer])
    array *= 2
    np.testing.assert_array_equal(buffer[key], array[key], strict=True)
    buffer[key] = array[key] = -array[key] - 1
    np.testing.assert_array_equal(buffer.read(), array)


def test_a_slice_fetches_only_its_rows(workers, program):
    grid = jcl.Grid.connect(workers[:1], shared_memory=False, recovery=False)
    buffer = jcl.Buffer(np.ones((100, 1000), "f4"))
    grid.submit(program.kernel("scale"), range=buffer.size, args=[3, buffer])
    assert (buffer[10:12] == 3).all()
    assert grid.report().devices[0].bytes_to_client == 8000
    with pytest.raises(IndexError):
        buffer[100]


def test_structs_and_vectors_reach_a_kernel(grid):
    move = jcl.Program.from_source("""
        typedef struct { float2 place; int kind; float mass; } Particle;
        kernel void move(global Particle* all, Particle like, float2 by, local float* spare) {
            spare[0] = like.mass;
            all[get_global_id(0)].place += by;
            all[get_global_id(0)].mass = spare[0];
        }""").kernel("move")
    particles = np.zeros(7, PARTICLE)
    like = np.array(((0, 0), 1, 2.5), PARTICLE)
    grid.submit(move, range=7, group=1, args=[particles, like, (1, 0.5), jcl.local(1, "f4")]).result()
    assert particles["place"].tolist() == [[1, 0.5]] * 7
    assert (particles["mass"] == 2.5).all()


def test_fills_and_copies(grid, program):
    source, target = jcl.Buffer.zeros(6, "f4"), jcl.Buffer.zeros((2, 3), "f4")
    source.fill(1.5)
    grid.submit(program.kernel("scale"), range=6, args=[np.float64(2), source])
    jcl.copy(source.region(0, 2), target.region(3, 2))
    assert target.read().tolist() == [[0, 0, 0], [3, 3, 0]]


def test_a_mapped_file_gets_the_results(grid, program, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((4, 5), "f4"))
    x, y = jcl.Buffer.map(tmp_path / "x.npy"), jcl.Buffer.map(tmp_path / "y.npy", "f4", (4, 5))
    assert (x.shape, x.dtype) == ((4, 5), "f4")
    grid.submit(program.kernel("add"), range=20, args=[x, y])
    y.sync()
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), np.ones((4, 5), "f4"), strict=True)
    with pytest.raises(jcl.FileError, match="missing.npy"):
        jcl.Buffer.map(tmp_path / "missing.npy")


def test_collectives(grid):
    team = jcl.Team(grid)
    parts = [jcl.Buffer(np.full(3, rank + 1, "i4")) for rank in range(len(team))]
    results = [jcl.Buffer.zeros(3, "i4") for _ in parts]
    firsts = [part.region(0, 1) for part in parts]
    ones = [result.region(0, 1) for result in results]
    for start, expected in [
        (lambda: team.all_reduce(parts, results, jcl.Operator.PRODUCT), [[6] * 3] * 3),
        (lambda: team.scan(parts, results), [[1] * 3, [3] * 3, [6] * 3]),
        (lambda: team.broadcast(parts[1], results), [[2] * 3] * 3),
        (lambda: team.reduce_scatter(parts, ones), [[6, 2, 2]] * 3),
        (lambda: team.scatter(parts[0], ones), [[1, 2, 2]] * 3),
        (lambda: team.gather(firsts, results[2], root=2), [[1, 2, 2], [1, 2, 2], [1, 2, 3]]),
        (lambda: team.reduce(parts, results[0], jcl.Operator.MAX), [[3] * 3, [1, 2, 2], [1, 2, 3]]),
        (lambda: team.all_gather(firsts, results), [[1, 2, 3]] * 3),
        (lambda: team.all_to_all(results, parts) and team.broadcast(parts[2], results), [[3] * 3] * 3),
    ]:
        start().result()
        assert [result.read().tolist() for result in results] == expected


def test_threads_may_write_different_columns():
    table = jcl.Buffer.zeros((20000, 4), "i4")
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for value in range(1, 20):
            list(pool.map(table.__setitem__, [np.s_[:, column] for column in range(4)], [value] * 4))
            assert (table.read() == value).all()
