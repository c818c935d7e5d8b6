"""Ctrl-C, exit, fork and garbage collection, each in a process that has an endless kernel running."""

import signal
import subprocess
import sys
import textwrap
import time

import numpy as np
import pytest
from conftest import KERNELS

PROLOGUE = f"""
import concurrent.futures, gc, os, sys, threading
import numpy as np
import jcl
program = jcl.Program.from_source({KERNELS!r})
grid = jcl.Grid.connect(sys.argv[1:])
flag = jcl.Buffer.zeros(1, "i4")
"""
ENDLESS = 'future = grid.submit(program.kernel("endless"), range=1, args=[flag])\n'


@pytest.fixture(params=["a worker", "in process"])
def start(request, workers, tmp_path):
    processes = []

    def start(*parts):
        code = PROLOGUE + "".join(map(textwrap.dedent, parts))
        command = [sys.executable, "-c", code, workers[0] if request.param == "a worker" else "local"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        default_ctrl_c = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        processes.append(subprocess.Popen(command, cwd=tmp_path, text=True, **pipes, **default_ctrl_c))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def ending(process):
    out, err = process.communicate(timeout=60)
    return process.returncode, out, err


@pytest.mark.parametrize("wait", ["future.result()", "flag.read()", "concurrent.futures.wait([future])"])
def test_ctrl_c_interrupts_a_wait(start, wait):
    process = start(ENDLESS, f"print(flush=True); {wait}")
    process.stdout.readline()
    time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    status, _, err = ending(process)
    assert (status, err.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


def test_the_exit_keeps_its_status_and_its_output(start):
    code = """
        flag = np.zeros(1 << 20, "i4")
        future = grid.submit(program.kernel("endless"), range=1, args=[flag])
        other = grid.submit(program.kernel("endless"), range=1, args=[jcl.Buffer(flag)])
        threading.Thread(target=other.result, daemon=True).start()
        print("kept")
        sys.exit(7)
        """
    assert ending(start(code)) == (7, "kept\n", "")


def test_collecting_garbage_does_not_wait(start):
    assert ending(start(ENDLESS, "del grid, flag, future; gc.collect(); print('gone')")) == (0, "gone\n", "")


def test_a_forked_child_gets_an_error_and_can_exit(start):
    code = """
        if os.fork() == 0:
            for call in future.result, flag.read, grid.report:
                try:
                    call()
                except jcl.Error as error:
                    print("forked" in str(error))
            del grid, flag, future
            sys.exit(5)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        """
    assert ending(start(ENDLESS, code))[:2] == (0, "True\nTrue\nTrue\n5\n")


@pytest.mark.parametrize("end", ["", "del x"])
def test_a_mapped_file_has_its_results_after_the_exit(start, tmp_path, end):
    np.save(tmp_path / "x.npy", np.ones(1 << 20, "f4"))
    code = """
        x = jcl.Buffer.map("x.npy")
        for _ in range(10):
            grid.submit(program.kernel("scale"), range=x.size, args=[2, x])
        """
    assert ending(start(code, end)) == (0, "", "")
    assert (np.load(tmp_path / "x.npy") == 1024).all()
