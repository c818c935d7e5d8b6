"""The outside programs, from Debian's packages, as cases that pass or fail."""

import hashlib
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from case import Case

PIGLIT = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "piglit")
EXAMPLES = Path("/usr/share/doc/python-pyopencl-doc/examples")


# PoCL itself fails these, and the last is slow.
NOT_QUICK = "get-(command-queue|device|kernel)-info|function-address|with-binary|sub-buffer|r600"


def piglit_passes(status: int, text: str, folder: Path) -> bool:
    return status == 0 and 'PIGLIT: {"result": "pass" }' in text


def piglit() -> Iterator[Case]:
    environment = {"PIGLIT_SOURCE_DIR": str(PIGLIT)}
    tester = PIGLIT / "bin/cl-program-tester"
    for program in sorted(PIGLIT.glob("bin/cl-*")):
        if program != tester and "interop" not in program.name:
            quick = program.name.startswith(("cl-api-", "cl-custom-")) and not re.search(NOT_QUICK, program.name)
            yield Case(program.name, [program], piglit_passes, quick, environment=environment)
    for folder in ("tests/cl/program", "generated_tests/cl"):
        for path in sorted((PIGLIT / folder).rglob("*")):
            if path.suffix in (".cl", ".program_test"):
                name = str(path.relative_to(PIGLIT / folder))
                quick = bool(re.match(r"execute/(image-(read|write)|sampler|get-|global-offset)|build/fail", name))
                yield Case(name, [tester, path], piglit_passes, quick, folder=PIGLIT, environment=environment)


def clblast() -> Iterator[Case]:
    def passes(status: int, text: str, folder: Path) -> bool:
        return status == 0 and re.search(r"\b[1-9]\d* test\(s\) passed", text) is not None

    for program in sorted(Path("/usr/bin").glob("clblast_test_*")):
        yield Case(program.name, [program, "-q"], passes, program.name.endswith("_xaxpy"), seconds=3600)


def clinfo() -> Iterator[Case]:
    def passes(status: int, text: str, folder: Path) -> bool:
        return status == 0 and "Device Name" in text and not re.search(r"<[^>]*(error|mismatch)[^>]*>", text)

    yield Case("clinfo", ["clinfo"], passes, quick=True, workers=2)


def clpeak() -> Iterator[Case]:
    def passes(status: int, text: str, folder: Path) -> bool:
        return status == 0 and "Kernel launch latency" in text and "Tests skipped" not in text

    yield Case("clpeak", ["clpeak"], passes, seconds=3600)


def pyopencl() -> Iterator[Case]:
    """The examples that need no window."""
    names = ["demo", "demo_array", "demo_elementwise", "demo_elementwise_complex", "demo-struct-reduce"]
    names += ["demo_meta_template", "dump-performance", "dump-properties", "median-filter", "narray", "transpose"]
    names += ["pi-monte-carlo", "svm", "demo_array_svm"]
    for name in names:
        yield Case(
            name,
            ["sh", "-c", 'cp "$1"/*.jpg . && exec /usr/bin/python3 "$1/$2.py"', "sh", EXAMPLES, name],
            quick=name in ("demo", "demo_array"),
            environment={"PYOPENCL_CTX": "0", "MPLBACKEND": "agg"},
            needs="SVM" if name == "demo_array_svm" else "",
        )


def hashcat() -> Iterator[Case]:
    """Twice in one folder, so that the second run loads the binaries that the first has kept."""
    password = "zqxjkv"
    digest = hashlib.md5(password.encode()).hexdigest()
    attack = f"hashcat -m 0 -a 3 -D 1,2 --potfile-disable --status {digest} '?l?l?l?l?l?l'"
    keep = 'find "$XDG_CACHE_HOME/hashcat" -name "*.kernel" -printf "%T@ %p\\n" | sort'
    script = (
        f'export XDG_CACHE_HOME="$PWD" XDG_DATA_HOME="$PWD"; {attack} && {keep} >first && {attack} && {keep} >second'
    )

    def passes(status: int, text: str, folder: Path) -> bool:
        cached = status == 0 and "" != (folder / "first").read_text() == (folder / "second").read_text()
        working = set(re.findall(r"Speed\.#(\d)\.+: +[1-9]", text))
        return cached and text.count(f"{digest}:{password}") == 2 and len(working) == text.count("* Device #") // 2

    yield Case("hashcat", ["sh", "-c", script], passes, workers=2)


SUITES = {suite.__name__: suite for suite in (piglit, clblast, clinfo, clpeak, pyopencl, hashcat)}
