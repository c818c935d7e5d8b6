"""Jobs, their futures, errors, pickles and reports."""

import asyncio
import concurrent.futures
import dataclasses
import pickle
import subprocess
import threading

import numpy as np
import pytest

import jcl


def test_bare_buffers_split_by_inference(grid, program):
    x = jcl.Buffer(np.ones(3000, "f4"))
    report = grid.submit(program.kernel("scale"), range=3000, group=100, args=[3.0, x], policy="even").result()
    assert [one.items for one in report.devices] == [1000] * 3
    assert [one.device for one in report.devices] == grid.devices
    assert (x.read() == 3).all()


def test_a_job_takes_devices_and_an_offset(grid, program):
    x = np.ones(8, "f4")
    job = jcl.Job(program.kernel("scale"), 2, [5, x], offset=6, devices=grid.devices[2])
    assert [one.items for one in grid.submit(job).result().devices] == [0, 0, 2]
    assert x.tolist() == [1] * 6 + [5] * 2


def test_shares_follow_the_policy(grid, program):
    job = jcl.Job(program.kernel("scale"), 80, [5, np.ones(80, "f4")], group=10, policy="proportional:1,3,4")
    assert [(share.offset, share.size) for share in grid.shares(job)] == [(0, 10), (10, 30), (40, 40)]


def test_declarations_are_checked(workers):
    grid = jcl.Grid.connect(workers, inference=False)
    shift = jcl.Program.from_source("""
        kernel void shift(global const int* x, global int* y) { y[get_global_id(0)] = x[get_global_id(0) + 1]; }
        """).kernel("shift")
    x, y = np.arange(65, dtype="i4"), np.zeros(64, "i4")
    for pattern in jcl.slice().halo(0, 1), jcl.slice().offset(1), jcl.ranges(lambda a, b: [(a + 1, b + 1)]):
        grid.check(jcl.Job(shift, 64, [jcl.in_(x, pattern), jcl.overwrite(y, jcl.slice())]))
    with pytest.raises(jcl.CheckError) as raised:
        grid.check(jcl.Job(shift, 64, [jcl.in_(x, jcl.slice()), jcl.out(y, jcl.slice())]))
    assert pickle.loads(pickle.dumps(raised.value)).argument == 1
    assert not y.any()


def test_reductions_accumulate_and_take_a_function(grid):
    fold = jcl.Program.from_source("""
        uint either(uint a, uint b) { return a | b; }
        void fold(size_t i, jcl_object(long) total, jcl_object(uint) bits) {
            jcl_fold(total, 0, i);
            jcl_fold(bits, 0, (uint)i * 4);
        }""").reduction("fold", repeatable=True)
    total, bits = np.array([5], "i8"), np.zeros(1, "u4")
    grid.submit(fold, range=100, args=[jcl.accumulate(total), jcl.reduce(bits, "either", 0)]).result()
    assert (total[0], bits[0]) == (4955, 127 * 4)


def test_futures_work_with_the_standard_library(grid, program):
    flag = jcl.Buffer.zeros(1, "i4")
    endless = grid.submit(program.kernel("endless"), range=1, args=[flag], devices=grid.devices[0])
    data = [np.ones(10, "f4"), jcl.Buffer(np.ones(10, "f4"))]
    quick = [grid.submit(program.kernel("scale"), range=10, args=[2, x], devices=grid.devices[1]) for x in data]
    completed = concurrent.futures.as_completed([endless, *quick])
    assert {next(completed), next(completed)} == set(quick)
    assert (data[0] == 2).all()
    assert concurrent.futures.wait([endless, *quick], timeout=0.01) == (set(quick), {endless})
    with pytest.raises(TimeoutError):
        endless.result(0.01)
    assert (endless.running(), endless.progress(), quick[1].progress(), quick[1].cancel()) == (True, 0, 1, False)

    # Another thread can only cancel it if waiting has released the interpreter's lock.
    threading.Timer(0.05, endless.cancel).start()
    with pytest.raises(concurrent.futures.CancelledError):
        endless.result()
    assert (next(completed), endless.cancelled()) == (endless, True)
    with pytest.raises(jcl.SpoiledError):
        flag.read()


def test_a_future_can_be_awaited(workers, program):
    x = np.ones(10, "f4")

    async def scale():
        return await asyncio.wrap_future(jcl.Grid.connect(workers).submit(program.kernel("scale"), 10, [2, x]))

    assert sum(one.items for one in asyncio.run(scale()).devices) == 10
    assert (x == 2).all()


def test_errors_have_their_kinds(workers, program):
    grid = jcl.Grid.connect(workers)
    with pytest.raises(jcl.BuildError, match="nonsense"):
        grid.submit(jcl.Program.from_source("nonsense").kernel("k"), range=1)
    with pytest.raises(jcl.FileError, match="missing.cl"):
        jcl.Program.from_file("missing.cl")
    with pytest.raises(jcl.SettingsError, match="memory"):
        jcl.Grid.local(memory="much")
    with pytest.raises(jcl.DeviceError):
        jcl.Grid.connect(workers, devices="gpu")
    with pytest.raises(ConnectionError):
        jcl.Grid.connect(["127.0.0.1:1"])
    with pytest.raises(jcl.CancelledError, match="time limit"):
        grid.submit(program.kernel("endless"), range=1, args=[np.zeros(1, "i4")], time_limit=0.05).result()
    for wrong in {"range": -1}, {"range": 1.5}, {"range": (1, 1, 1, 1)}, {"range": 1, "policy": "best"}, {}:
        with pytest.raises(jcl.ArgumentError, match="range|policy"):
            grid.submit(program.kernel("scale"), args=[2, np.ones(1, "f4")], **wrong)
    with pytest.raises(TypeError, match="grop"):
        grid.submit(program.kernel("scale"), range=1, grop=1)


def test_pickled_jobs_still_share_their_buffers(workers, program):
    grid = jcl.Grid.connect(workers)
    x = jcl.Buffer(np.ones((2, 3), "f4"))
    declared = jcl.in_out(x, jcl.slice())
    jobs = [jcl.Job(program.kernel("scale"), 6, [factor, declared], devices=grid.devices) for factor in (2, 5)]
    jobs, copy = pickle.loads(pickle.dumps((jobs, x)))
    for job in jobs:
        grid.submit(job)
    assert (copy.read().tolist(), x.read().tolist()) == ([[10] * 3] * 2, [[1] * 3] * 2)


def test_a_saved_job_runs_here_and_by_the_command(workers, program, tmp_path):
    jcl.Job(program.kernel("scale"), 3, [2, np.arange(3, dtype="f4")]).save(tmp_path / "scale.jcljob")
    job = pickle.loads(pickle.dumps(jcl.Job.load(tmp_path / "scale.jcljob")))
    jcl.Grid.connect(workers).submit(job)
    subprocess.run(["jcl", "run", "scale.jcljob", "--save", "x=x.npy"], cwd=tmp_path, check=True)
    assert job.buffer(1).read().tolist() == np.load(tmp_path / "x.npy").tolist() == [0, 2, 4]


def test_tables_keep_names_as_text(grid):
    assert grid._repr_html_().count("<tr>") == len(repr(grid).splitlines()) == 1 + len(grid.devices)
    report = grid.report()
    named = dataclasses.replace(report.devices[0].device, name="<script>&")
    report.devices[0] = dataclasses.replace(report.devices[0], device=named)
    assert "<td>&lt;script&gt;&amp;</td>" in report._repr_html_()
    assert "<script>&" in repr(report)
