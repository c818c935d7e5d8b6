"""usage: python benchmark.py build/bin/python_baseline

Times a stream of launches, and watches the memory of a job on a 1 GiB array, from Python and from C++. The grid is the
one that the settings name, so run it under `jcl launch` to use workers.
"""

import resource
import statistics
import subprocess
import sys
import time

import numpy as np

import jcl

LAUNCHES = 1000


def seconds_per_launch(grid, add):
    word = jcl.Buffer.zeros(1, "i4")
    times = []
    for _ in range(21):
        began = time.perf_counter()
        for _ in range(LAUNCHES):
            grid.submit(add, range=1, args=[word, 1])
        word.sync()
        times.append((time.perf_counter() - began) / LAUNCHES)
    assert word[0] == LAUNCHES * len(times)
    return statistics.median(times)


def grown_bytes(grid, add):
    def peak():
        return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    grid.submit(add, range=1, args=[jcl.Buffer.zeros(1, "i4"), 1]).result()
    words = np.ones(1 << 28, "i4")
    before = peak()
    grid.submit(add, range=words.size, args=[words, 1]).result()
    assert words.min() == words.max() == 2
    return peak() - before


def compare(baseline, measure, runs):
    commands = [sys.executable, __file__, measure], [baseline, measure]
    figures = [[float(subprocess.check_output(command)) for command in commands] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*figures, strict=True)]


def main():
    measures = {"stream": seconds_per_launch, "memory": grown_bytes}
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1] in measures:
        program = jcl.Program.from_source("kernel void add(global int* x, int n) { x[get_global_id(0)] += n; }")
        return print(measures[sys.argv[1]](jcl.Grid.open(), program.kernel("add")))
    python, cpp = (1e6 * seconds for seconds in compare(sys.argv[1], "stream", 7))
    print(f"a streamed launch: Python {python:.1f} µs, C++ {cpp:.1f} µs, {python - cpp:+.1f} µs (target: at most +5)")
    python, cpp = (size / 2**20 for size in compare(sys.argv[1], "memory", 1))
    print(f"the client's memory beyond a 1 GiB array: Python {python:.0f} MiB, C++ {cpp:.0f} MiB")


if __name__ == "__main__":
    main()
