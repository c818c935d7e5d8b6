import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import jcl

PROGRAMS = Path(sys.executable).parent

KERNELS = """
kernel void scale(float factor, global float* x) { x[get_global_id(0)] *= factor; }
kernel void add(global const float* x, global float* y) { y[get_global_id(0)] += x[get_global_id(0)]; }
kernel void endless(volatile global int* flag) { while (*flag == 0) {} *flag = 2; }
"""


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.timeout(180))


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Tests see neither the user's settings nor their caches, and only PoCL."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "vendors").mkdir()
    (folder / "vendors/pocl.icd").write_text(Path("/etc/OpenCL/vendors/pocl.icd").read_text())
    for name in [name for name in os.environ if name.startswith(("JCL_", "OCL_"))]:
        del os.environ[name]
    os.environ.update(
        XDG_CONFIG_HOME=str(folder / "config"),
        XDG_CONFIG_DIRS=str(folder / "none"),
        XDG_CACHE_HOME=str(folder / "cache"),
        OCL_ICD_VENDORS=f"{folder}/vendors/",
        JCL_HISTORY="off",
        JCL_KEY_FILE=str(folder / "key"),
        PATH=f"{PROGRAMS}:{os.environ['PATH']}",
    )
    subprocess.run(["jcl", "keygen"], check=True, capture_output=True)


@contextlib.contextmanager
def start_workers(count):
    """Gives each worker's process by its address."""
    command = ["jcl-worker", "--listen=127.0.0.1:0", "--http=off", "--cores=1"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(count)]

    def address(process):
        return next(filter(None, (re.match(r"Listening on (127\.0\.0\.1:\d+)", line) for line in process.stdout)))[1]

    try:
        yield {address(process): process for process in processes}
    finally:
        for process in processes:
            process.kill()
            process.communicate()


@pytest.fixture(scope="session")
def workers(home):
    with start_workers(3) as started:
        yield list(started)


@pytest.fixture(scope="session")
def grid(workers):
    return jcl.Grid.connect(workers)


@pytest.fixture(scope="session")
def program():
    return jcl.Program.from_source(KERNELS)
