"""NumPy arrays as arguments."""

import concurrent.futures
import gc
import sys
import threading
import weakref

import numpy as np
import pytest

import jcl


@pytest.fixture(scope="module", params=["workers", "in process"])
def anywhere(request, grid):
    return grid if request.param == "workers" else jcl.Grid.local()


def test_an_array_holds_its_results_and_may_then_be_changed(anywhere, program):
    x = np.ones((30, 50), "f4")
    anywhere.submit(program.kernel("scale"), range=1500, args=[3.0, x]).result()
    assert (x == 3).all()
    x += 1
    anywhere.submit(program.kernel("scale"), range=1500, args=[2.0, x]).result()
    assert (x == 8).all()


def test_jobs_on_one_array_keep_their_order(anywhere, program):
    x, y = np.ones(5000, "f4"), np.zeros(5000, "f4")
    futures = [anywhere.submit(program.kernel("add"), range=5000, args=[jcl.in_(x), y[:]]) for _ in range(200)]
    futures[0].result()
    assert (y == 200).all()


def test_a_result_waits_for_jobs_that_were_submitted_after_its_own_had_ended(anywhere, program):
    x, y = np.ones(5000, "f4"), np.zeros(10000, "f4")
    first = anywhere.submit(program.kernel("scale"), range=y.size, args=[2, y[:]])
    concurrent.futures.wait([first])
    for half in [y[:5000], y[5000:]] * 100:
        anywhere.submit(program.kernel("add"), range=5000, args=[jcl.in_(x), half])
    first.result()
    assert (y == 100).all()


def test_a_result_waits_only_for_its_own_memory_and_as_long_as_it_may(workers, program):
    grid, endless = jcl.Grid.connect(workers[:1]), program.kernel("endless")
    kept = np.ones(1, "i4")
    of_kept = grid.submit(endless, range=1, args=[kept])
    of_freed = grid.submit(endless, range=1, args=[np.ones(77, "i4")])
    concurrent.futures.wait([of_kept, of_freed])
    grid.submit(endless, range=1, args=[kept]).result()  # the same thread frees that array first
    gc.collect()
    kept[0] = 0
    stuck = [grid.submit(endless, range=1, args=[flag]) for flag in [kept, np.zeros(77, "i4")]]
    try:
        of_freed.result(0)  # though NumPy gives the next array of that size the same address
        with pytest.raises(TimeoutError):
            of_kept.result(0.05)
    finally:
        for future in reversed(stuck):
            future.cancel()


def test_jobs_on_overlapping_views_do_too(anywhere, program):
    x, expected = np.ones(100, "f4"), np.ones(100, "f4")
    futures = []
    for begin, end in np.sort(np.random.default_rng(3).integers(101, size=(30, 2))):
        futures.append(anywhere.submit(program.kernel("scale"), range=end - begin, args=[2, x[begin:end]]))
        expected[begin:end] *= 2
    for future in futures:
        future.result()
    np.testing.assert_array_equal(x, expected)


def test_one_array_may_be_two_arguments(anywhere, program):
    x = np.ones(64, "f4")
    anywhere.submit(program.kernel("add"), range=64, args=[x, x]).result()
    assert (x == 2).all()


def test_an_array_lives_as_long_as_its_job_and_no_longer(grid, program):
    x = np.ones(1 << 20, "f4")
    alive = weakref.ref(x)
    future = grid.submit(program.kernel("scale"), range=x.size, args=[2, x])
    del x
    future.result()
    grid.submit(program.kernel("scale"), range=1, args=[2, np.ones(1, "f4")]).result()  # the same thread ends both
    gc.collect()
    assert alive() is None


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones(16, "f4")[::2], r"argument 1 \(y\).* not contiguous"),
        (np.ones((2, 4), "f4", order="F"), r"argument 1 \(y\).* not contiguous"),
        (read_only(np.ones(8, "f4")), r"argument 1 \(y\).* read-only"),
        (np.ones(8), r"argument 1 \(float\* y\).* double"),
        (np.ones(8, ">f4"), "argument 1.* byte order"),
        (np.ones(8, object), "argument 1.* dtype object"),
        ([1.0] * 8, r"argument 1 \(float\* y\)"),
        ("text", "argument 1.* str"),
    ],
)
def test_an_unfit_array_is_named(grid, program, array, message):
    x = np.ones(8, "f4")
    with pytest.raises(jcl.ArgumentError, match=f"kernel 'add': {message}"):
        grid.submit(program.kernel("add"), range=8, args=[x, array])
    grid.submit(program.kernel("scale"), range=4, args=[2, x[:4]]).result()  # so the refused job has let go of it
    assert x.tolist() == [2] * 4 + [1] * 4


def test_a_read_only_array_may_be_declared_as_input(grid, program):
    y = np.zeros(8, "f4")
    grid.submit(program.kernel("add"), range=8, args=[jcl.in_(read_only(np.ones(8, "f4"))), y]).result()
    assert (y == 1).all()


def test_views_that_overlap_in_one_job_are_refused(grid, program):
    x = np.ones(9, "f4")
    with pytest.raises(jcl.ArgumentError, match=r"argument 1 \(y\).* overlaps that of argument 0"):
        grid.submit(program.kernel("add"), range=8, args=[x[:-1], x[1:]])


def test_complex_numbers_must_have_their_parameters_precision(grid):
    source = "kernel void add(float2 z, global float2* x) { x[get_global_id(0)] += z; }"
    add = jcl.Program.from_source(source).kernel("add")
    x = np.ones(4, "c8")
    grid.submit(add, range=4, args=[1 + 2j, x]).result()
    assert (x == 2 + 2j).all()
    for wrong in np.ones(4, "c16"), jcl.Buffer(x, "c16"), jcl.in_out(jcl.Buffer(x, "c16"), jcl.slice()):
        with pytest.raises(jcl.ArgumentError, match="a buffer of float2, but was given one of double"):
            grid.submit(add, range=4, args=[1j, wrong])


def test_a_callback_may_wait_for_arrays(anywhere, program):
    x, scale = np.ones(8, "f4"), program.kernel("scale")
    ended = threading.Event()

    def go_on(_):
        anywhere.submit(scale, range=8, args=[2, x])
        anywhere.submit(scale, range=4, args=[2, x[:4]]).result()
        ended.set()

    anywhere.submit(scale, range=8, args=[2, x]).add_done_callback(go_on)
    assert ended.wait(60)
    assert x.tolist() == [8] * 4 + [4] * 4


def test_an_array_can_be_used_again_after_ctrl_c_at_any_step(anywhere, program):
    scale = program.kernel("scale")

    def is_interrupted_at(step, x):
        def count(frame, event, _):
            nonlocal step
            if event in ("call", "c_return") and "/jcl/_" in frame.f_code.co_filename and (step := step - 1) == 0:
                raise KeyboardInterrupt

        try:
            sys.setprofile(count)
            anywhere.submit(scale, range=64, args=[1, x]).result()
        except KeyboardInterrupt:
            return True
        finally:
            sys.setprofile(None)
        return False

    x, step = np.ones(64, "f4"), 1
    while is_interrupted_at(step, x):
        anywhere.submit(scale, range=32, args=[-1, x[:32]]).result(30)
        assert x[0] == (-1) ** step
        step += 1
    assert step > 20
