"""The applications that `install-apps` installs, as cases whose results must equal those of a native run."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from case import Case

SCRIPTS = Path(__file__).resolve().with_name("apps")

# Each run starts with empty caches, except for PoCL's, which only saves time.
IN_OWN_HOME = ["sh", "-c", 'HOME="$PWD" XDG_CACHE_HOME="$PWD" exec "$@"', "sh"]
USUAL_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
POCL_CACHE = os.environ.get("POCL_CACHE_DIR", str(USUAL_CACHE / "pocl/kcache"))


def results_in(text: str) -> dict[str, str]:
    return dict(re.findall(r"^result (.+?): (.*)$", text, re.MULTILINE))


def differences(native: str, text: str) -> list[str]:
    expected, found = results_in(native), results_in(text)
    names = [name for name in expected | found if expected.get(name) != found.get(name)]
    return [f"{name}: {found.get(name, 'nothing')}; natively {expected.get(name, 'nothing')}" for name in names]


def gives_results(status: int, text: str, folder: Path) -> bool:
    return status == 0 and bool(results_in(text))


def application(apps: Path, name: str, *arguments: Path, **environment: str) -> Case:
    return Case(
        name,
        [*IN_OWN_HOME, apps / "python/bin/python", "-B", SCRIPTS / f"run_{name}.py", *arguments],
        gives_results,
        environment=environment,
        native_environment={"POCL_CACHE_DIR": POCL_CACHE},
        differences=differences,
    )


def on_gpu(apps: Path, case: Case, **natively: str) -> Case:
    natively["OPENCL_LAYERS"] = ":".join(filter(None, [natively.get("OPENCL_LAYERS"), str(apps / "GpuLayer.so")]))
    return replace(case, flags=[*case.flags, "--present-as=gpu"], native_environment=case.native_environment | natively)


def also_after_native(case: Case) -> Iterator[Case]:
    """For a program that keeps binaries, and must not take the native driver's for JCL's."""
    yield case
    yield replace(case, name=f"{case.name}-after-native", after_native=True)


def pyopencl_tests(apps: Path) -> Iterator[Case]:
    def regressions(native: str, text: str) -> list[str]:
        found = results_in(text)
        due = [name for name, outcome in results_in(native).items() if outcome == "passed" and "svm" not in name]
        return [f"{name}: {found.get(name, 'not run')}" for name in due if found.get(name) not in ("passed", "skipped")]

    def passes(status: int, text: str, folder: Path) -> bool:
        return status == 0 and "passed" in results_in(text).values()

    for path in sorted(apps.glob("pyopencl/test/test_*.py")):
        case = application(apps, "pyopencl", path, PYOPENCL_TEST="0:0", PYOPENCL_CTX="0:0")
        yield replace(case, name=path.stem, passes=passes, seconds=4 * 3600, differences=regressions)


def pyclesperanto(apps: Path) -> Iterator[Case]:
    yield from also_after_native(application(apps, "pyclesperanto"))


def x264(apps: Path) -> Iterator[Case]:
    """Its motion search counts on a GPU's lock-step, and on a CPU reads what earlier groups left in local memory.

    So runs agree only on devices of one thread, and across devices only if each kernel finds that memory cleared.
    """
    steady = {"POCL_MAX_PTHREAD_COUNT": "1", "OPENCL_LAYERS": str(apps / "ClearingLayer.so")}
    case = replace(application(apps, "x264", apps / "conda/bin/x264"), flags=["--cores=1"], worker_environment=steady)
    yield from also_after_native(on_gpu(apps, case, **steady))


def opencv(apps: Path) -> Iterator[Case]:
    def passes(status: int, text: str, folder: Path) -> bool:
        return gives_results(status, text, folder) and not re.search(r"OpenCL error|\bCL_INVALID_", text)

    case = application(apps, "opencv", OPENCV_OPENCL_DEVICE=":all:0", OPENCV_OPENCL_CACHE_DIR="kernels")
    yield from also_after_native(replace(case, passes=passes))


def tinygrad(apps: Path) -> Iterator[Case]:
    yield from also_after_native(application(apps, "tinygrad", DEV="CL"))


def openmm(apps: Path) -> Iterator[Case]:
    """The last bits of its forces depend on the vendor's id, natively too."""
    yield replace(application(apps, "openmm"), named=True)


def gromacs(apps: Path) -> Iterator[Case]:
    """GROMACS quotes its -I paths, which PoCL 3.1 does not understand, so a native run gets them bare as well."""
    kernels = apps / "conda/share/gromacs/opencl"
    case = application(apps, "gromacs", apps / "conda/bin/gmx", GMX_GPU_DISABLE_COMPATIBILITY_CHECK="1")
    yield on_gpu(apps, case, POCL_EXTRA_BUILD_FLAGS=f"-I{kernels} -I{kernels}/gromacs/nbnxm/opencl")


APPLICATIONS = {
    suite.__name__: suite for suite in (pyopencl_tests, pyclesperanto, x264, opencv, tinygrad, openmm, gromacs)
}
