#!/usr/bin/python3
"""Tests readback.py and its layer. usage: readback_test.py JCL LAYER [unittest's arguments]

With the one word of a program in PROGRAMS instead, this is that OpenCL program.
"""

import collections
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve()
DATA = bytes(range(64))
NEXT = bytes(range(1, 65))  # DATA after the kernel.
THROUGH_JCL = "JCL_WORKERS" in os.environ


class Device:
    def __init__(self) -> None:
        import pyopencl  # type: ignore[import-not-found,import-untyped,unused-ignore]

        self.cl: Any = pyopencl
        self.context = self.cl.Context(self.cl.get_platforms()[0].get_devices(self.cl.device_type.GPU)[:1])
        self.queue = self.cl.CommandQueue(self.context)

    def buffer(self, data: bytes) -> Any:
        return self.cl.Buffer(self.context, self.cl.mem_flags.COPY_HOST_PTR, hostbuf=data)

    def read(self, buffer: Any, host: bytearray | None = None, **options: Any) -> Any:
        return self.cl.enqueue_copy(self.queue, bytearray(buffer.size) if host is None else host, buffer, **options)


def every_kind(device: Device) -> None:
    """Reads back what EVERY_KIND lists. Padding is random, and memory is reused as soon as that is allowed."""
    cl, queue = device.cl, device.queue
    buffer = device.buffer(DATA)
    source = "kernel void next(global uchar* x) { ++x[get_global_id(0)]; }"
    binaries = cl.Program(device.context, source).build(cache_dir=False).binaries
    program = cl.Program(device.context, device.context.devices, binaries).build()
    device.read(buffer)
    program.next(queue, (64,), (8,), buffer)

    def poll(event: Any) -> None:
        queue.flush()
        while event.command_execution_status != cl.command_execution_status.COMPLETE:
            time.sleep(0.001)

    def call_back(event: Any) -> None:
        called = threading.Event()
        event.set_callback(cl.command_execution_status.COMPLETE, lambda status: called.set())
        queue.flush()
        called.wait()

    host = bytearray(64)
    waits: list[Callable[[Any], object]] = [lambda event: event.wait(), lambda event: queue.finish(), poll, call_back]
    for wait in waits:
        gate = cl.UserEvent(device.context)  # A layer that made the read block would hang here.
        event = device.read(buffer, host, is_blocking=False, wait_for=[gate])
        assert event.command_queue == queue
        gate.set_status(cl.command_execution_status.COMPLETE)
        wait(event)
        host[:] = os.urandom(64)
    overwritten = device.read(buffer, host, is_blocking=False)
    device.read(buffer, host)
    overwritten.wait()

    pitches = {"buffer_pitches": (8,), "host_pitches": (16,)}
    device.read(buffer, bytearray(os.urandom(64)), buffer_origin=(1, 0), host_origin=(3, 1), region=(2, 2), **pitches)
    mapped, event = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 4, (8,), "u1", is_blocking=False)
    event.wait()
    mapped.base.release(queue)
    cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 0, (8,), "u1")[0].base.release(queue)
    pinned = cl.Buffer(device.context, cl.mem_flags.ALLOC_HOST_PTR, 64)
    cl.enqueue_map_buffer(queue, pinned, cl.map_flags.READ | cl.map_flags.WRITE, 0, (64,), "u1")[0].base.release(queue)

    pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
    image = cl.Image(device.context, cl.mem_flags.COPY_HOST_PTR, pixels, (4, 4), hostbuf=DATA)
    device.read(image, bytearray(os.urandom(64)), origin=(1, 1), region=(1, 2), pitches=(32,))
    cl.enqueue_map_image(queue, image, cl.map_flags.READ, (1, 1), (1, 2), (4,), "u1")[0].base.release(queue)
    queue.finish()


EVERY_KIND = [
    ("clEnqueueReadBuffer", DATA),
    *[("clEnqueueReadBuffer", NEXT)] * 4,
    ("clEnqueueReadBuffer", None),
    ("clEnqueueReadBuffer", NEXT),
    ("clEnqueueReadBufferRect", NEXT[1:3] + NEXT[9:11]),
    ("clEnqueueMapBuffer", NEXT[4:12]),
    ("clEnqueueMapBuffer", None),
    ("clEnqueueReadImage", DATA[20:24] + DATA[36:40]),
    ("clEnqueueMapImage", DATA[20:24] + DATA[36:40]),
]


def reading(*contents: bytes, status: int = 0) -> Callable[[Device], None]:
    def program(device: Device) -> None:
        for data in contents:
            device.read(device.buffer(data))
        sys.exit(status)

    return program


def four_launches(device: Device) -> None:
    buffer = device.buffer(DATA)
    program = device.cl.Program(device.context, "kernel void next(global uchar* x) { ++*x; }").build(cache_dir=False)
    for _ in range(4):
        program.next(device.queue, (1,), None, buffer)
    device.read(buffer)


PROGRAMS: dict[str, Callable[[Device], object]] = {
    "every-kind": every_kind,
    "four-launches": four_launches,
    "wrong": reading(DATA, NEXT if THROUGH_JCL else DATA),
    "stops-early": reading(DATA, status=5) if THROUGH_JCL else reading(DATA, DATA),
    "random": reading(DATA, os.urandom(8)),
    "silent": reading(),
    "uninitialised": lambda device: device.read(device.cl.Buffer(device.context, 0, 1 << 20)),
    "hangs": lambda device: time.sleep(600),
}


class ReadbackTest(unittest.TestCase):
    jcl: str
    layer: str

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check(self, program: str, options: str, status: int, *expected: str, before: tuple[str, ...] = ()) -> None:
        """`expected` has a regular expression for each line."""
        tool = [sys.executable, str(HERE.with_name("readback.py")), self.jcl, "--layer", self.layer, "--as-gpu"]
        command = [*tool, *options.split(), "--", *before, sys.executable, str(HERE), program]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertRegex(result.stdout, "^" + "\n".join(expected) + "\n$", result.stderr)
        self.assertEqual(result.returncode, status)

    def test_a_right_program_is_equal_in_every_mode(self) -> None:
        modes = ["driver", "hopping", "virtual", "round-robin", "split"]
        equal = [f"{mode}: equal in the 10 of 12 that can be compared" for mode in modes]
        self.check("every-kind", "--keep .", 0, "native: deterministic, 12 readbacks, .* status 0", *equal)
        for name in ["native", *modes]:
            lines = [line.split() for line in (self.folder / f"{name}.readbacks").read_text().splitlines()]
            last = {key: (call, result) for key, call, _, result in lines}.values()
            kept = [(call, None if result == "-" else (self.folder / result).read_bytes()) for call, result in last]
            self.assertEqual(kept, EVERY_KIND, name)

    def test_hopping_uses_both_devices(self) -> None:
        trace = ("env", "JCL_TRACE=trace.json")
        self.check("four-launches", "--modes hopping", 0, "native: deterministic.*", "hopping: equal", before=trace)
        events = json.loads((self.folder / "trace.json").read_text())
        launches = collections.Counter(each["pid"] for each in events if each["name"] == "next")
        self.assertEqual(list(launches.values()), [2, 2])

    def test_the_first_difference_is_named(self) -> None:
        differs = "driver: DIFFERS: readback 2, clEnqueueReadBuffer of 64 bytes, "
        self.check("wrong", "--modes driver", 1, "native: deterministic.*", differs + "gives .*")
        self.check("stops-early", "--modes driver", 1, "native: .*", differs + "is missing.*; status 5, not status 0")

    def test_a_program_that_varies_is_no_pass(self) -> None:
        varies = "native: VARIES: readback 2, clEnqueueReadBuffer of 8 bytes.*"
        self.check("random", "--modes driver", 3, varies, "driver: equal in the 1 of 2 .*")

    def test_uninitialised_memory_varies_unless_it_is_zeroed(self) -> None:
        self.check("uninitialised", "--modes native", 3, "native: VARIES.*")
        self.check("uninitialised", "--modes native --zero", 0, "native: deterministic.*")

    def test_reading_nothing_is_no_pass(self) -> None:
        self.check("silent", "", 3, "native: NOTHING READ, status 0")

    def test_a_run_has_a_limit(self) -> None:
        self.check("hangs", "--seconds 0.2", 3, "native: NO END in time")

    def test_the_cache_stands_for_the_same_command_only(self) -> None:
        options = "--modes native --cache cache.json --keep ."
        self.check("wrong", options, 0, "native: deterministic.*")
        (self.folder / "native.output").unlink()
        self.check("wrong", options, 0, "native: deterministic.*")
        self.assertFalse((self.folder / "native.output").exists())
        self.check("silent", options, 3, "native: NOTHING READ.*")


if __name__ == "__main__":
    if len(sys.argv) == 2 and sys.argv[1] in PROGRAMS:
        PROGRAMS[sys.argv[1]](Device())
    elif len(sys.argv) < 3:
        sys.exit(__doc__)
    else:
        ReadbackTest.jcl, ReadbackTest.layer = map(os.path.abspath, sys.argv[1:3])
        unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
