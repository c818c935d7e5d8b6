#!/usr/bin/python3
"""Runs a command natively and through JCL, and compares all that it reads back from OpenCL, and its exit status.

A readback is a read of a buffer or an image, or a map for reading. Those of all the command's processes count, in the
order of enqueueing. What kernels print, and what a program finds in shared memory without a command, does not.
The command's ICD loader must know OPENCL_LAYERS, as ocl-icd does from 2.3.0.

The command first runs twice natively, the second time with other bytes in fresh memory. If those runs differ, the modes
are compared on the readbacks that did not.

Exit status: 0 if all is equal, 1 if a mode differs, 2 for a wrong command line, and 3 if there is nothing to go by:
natively the command varies, reads nothing back, or does not end.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

# The flags of `jcl launch`. In `hopping`, the layer sends each command of an in-order queue to the other device.
MODES = {
    "driver": [],
    "hopping": [],
    "virtual": ["--single-device"],
    "round-robin": ["--single-device", "--placement", "round-robin"],
    "split": ["--single-device", "--split", "always"],
}
UNSEEN = "-"  # The program did not wait for it, or nothing had been put into the buffer.


class Readback(NamedTuple):
    call: str
    size: int
    result: str  # A hash, an error, or UNSEEN.

    def __str__(self) -> str:
        return f"{self.call} of {self.size} bytes" if self.size else self.call  # A call that fails has no size.

    @property
    def hashed(self) -> bool:
        return self.result != UNSEEN and not self.result.startswith("error")


class Run(NamedTuple):
    status: int | None  # As a shell gives it; None if it did not end in time.
    readbacks: list[Readback]
    output: str = ""

    @property
    def ending(self) -> str:
        return "no end in time" if self.status is None else f"status {self.status}"


def execute(command: list[str], environment: dict[str, str], flags: argparse.Namespace, output: Path) -> int | None:
    """Leaves nothing running in the command's process group."""
    with (
        open(flags.input, "rb") as source,
        output.open("wb") as sink,
        subprocess.Popen(
            command, env=environment, stdin=source, stdout=sink, stderr=sink, start_new_session=True
        ) as process,
    ):
        try:
            status = process.wait(flags.seconds)
            return status if status >= 0 else 128 - status
        except subprocess.TimeoutExpired:
            return None
        finally:
            # SIGTERM first, so that `jcl launch` stops its workers and removes its key.
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(5)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(name: str, flags: argparse.Namespace) -> Run:
    """`name` is a mode, `native` or `native-again`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = (flags.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        log, output = folder / f"{name}.readbacks", folder / f"{name}.output"
        log.write_text("")

        # Through env, so that they reach the command and not the workers. The last layer is nearest to the program.
        layers = ":".join(filter(None, [os.environ.get("OPENCL_LAYERS"), str(flags.layer)]))
        command = ["env", f"OPENCL_LAYERS={layers}", f"READBACK_LOG={log}"]
        for setting, wanted in {
            f"READBACK_KEEP={folder}": flags.keep,
            "READBACK_AS_GPU=1": flags.as_gpu,
            "READBACK_ZERO=1": flags.zero,
            "READBACK_HOPPING=1": name == "hopping",
            "MALLOC_PERTURB_=165": name == "native-again",  # Fresh memory is mostly zero, so two runs agree by luck.
        }.items():
            if wanted:
                command.append(setting)
        command += flags.command

        environment = dict(os.environ)
        if name in MODES:
            command = [flags.jcl, "launch", "--local", "2", *MODES[name], "--", *command]
            for setting in ("JCL_SINGLE_DEVICE", "JCL_PLACEMENT", "JCL_SPLIT"):
                environment.pop(setting, None)
            environment |= {"JCL_POISON": "on", "JCL_HISTORY": "off"}
        status = execute(command, environment, flags, output)

        lines = (line.split() for line in log.read_text().splitlines())
        readbacks = {key: Readback(call, int(size), result) for key, call, size, result in lines}
        return Run(status, list(readbacks.values()), output.read_text(errors="replace"))


def native_runs(flags: argparse.Namespace) -> list[Run]:
    key = [flags.command, os.getcwd(), flags.input, flags.as_gpu, flags.zero]
    if flags.cache and flags.cache.exists():
        stored = json.loads(flags.cache.read_text())
        if stored["key"] == key:
            return [Run(status, [Readback(*each) for each in readbacks]) for status, readbacks in stored["runs"]]
    runs = [run("native", flags)]
    runs.append(runs[0] if runs[0].status is None else run("native-again", flags))
    if flags.cache and all(each.status == 0 and each.readbacks for each in runs):
        flags.cache.parent.mkdir(parents=True, exist_ok=True)
        flags.cache.write_text(json.dumps({"key": key, "runs": [[each.status, each.readbacks] for each in runs]}))
    return runs


def differing(expected: Run, actual: Run) -> list[int]:
    """The indices of the readbacks that differ, or that only one of them has."""

    def same(one: Readback | None, other: Readback | None) -> bool:
        if one is None or other is None or one[:2] != other[:2]:
            return False
        pair = {one.result, other.result}
        return len(pair) == 1 or (UNSEEN in pair and (one.hashed or other.hashed))

    pairs = itertools.zip_longest(expected.readbacks, actual.readbacks)
    return [index for index, pair in enumerate(pairs) if not same(*pair)]


def difference(expected: Run, actual: Run, ignored: Collection[int] = ()) -> str:
    """In words; empty if there is none."""
    parts = []
    if indices := [index for index in differing(expected, actual) if index not in ignored]:
        first = indices[0]
        if first >= len(actual.readbacks):
            what = f"{expected.readbacks[first]}, is missing"
        elif first >= len(expected.readbacks):
            what = f"{actual.readbacks[first]}, is extra"
        else:
            want, got = expected.readbacks[first], actual.readbacks[first]
            what = f"{got}, gives {got.result}, not {want.result}" + (f" from {want}" if got[:2] != want[:2] else "")
        parts.append(f"readback {first + 1}, {what} ({len(indices)} in all)")
    if actual.status != expected.status:
        parts.append(f"{actual.ending}, not {expected.ending}")
    return "; ".join(parts)


def report(name: str, verdict: str, shown: Run | None = None) -> None:
    """One line on standard output, and the end of what a run printed on standard error."""
    print(f"{name}: {verdict}", flush=True)
    for line in shown.output.splitlines()[-10:] if shown else []:
        print(f"    {line[:300]}", file=sys.stderr, flush=True)


def compare(flags: argparse.Namespace) -> int:
    native, again = native_runs(flags)
    if native.status is None:
        report("native", "NO END in time", native)
        return 3
    if not any(each.hashed for each in native.readbacks):
        report("native", f"NOTHING READ, {native.ending}", native)
        return 3
    total = len(native.readbacks)
    if varies := difference(native, again):
        report("native", f"VARIES: {varies}")
    else:
        size = sum(each.size for each in native.readbacks)
        report("native", f"deterministic, {total} readbacks, {size} bytes, {native.ending}")
    unstable = set(differing(native, again))

    status = 3 if varies else 0
    for mode in flags.modes:
        actual = run(mode, flags)
        pairs = enumerate(zip(native.readbacks, actual.readbacks, strict=False))
        compared = sum(want.hashed and got.hashed and index not in unstable for index, (want, got) in pairs)
        if found := difference(native, actual, unstable):
            report(mode, f"DIFFERS: {found}", actual)
            status = 1
        elif compared == 0:
            report(mode, "NOTHING COMPARED")
            status = status or 3
        else:
            report(mode, "equal" if compared == total else f"equal in the {compared} of {total} that can be compared")
    return status


def modes(text: str) -> list[str]:
    names = [name for name in text.split(",") if name != "native"]
    if unknown := [name for name in names if name not in MODES]:
        raise argparse.ArgumentTypeError(f"there is no mode '{unknown[0]}'")
    return names


def main() -> int:
    parser = argparse.ArgumentParser(
        usage="%(prog)s JCL [options] -- COMMAND...",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("jcl", metavar="JCL", help="the path of the jcl command")
    add("--modes", type=modes, default=list(MODES), help=f"of {','.join(MODES)}, or just native; by default all")
    add("--as-gpu", action="store_true", help="every device passes for a GPU")
    add("--zero", action="store_true", help="buffers start as zeros, for programs that read what they never wrote")
    add("--input", metavar="FILE", default=os.devnull, help="the command's standard input")
    add("--seconds", type=float, default=600, help="the limit of one run; by default 600")
    add("--cache", metavar="FILE", type=Path, help="keeps the native runs; delete it if the program or its data change")
    add("--keep", metavar="FOLDER", type=Path, help="gets each run's output and list, and each readback under its hash")
    add("--layer", metavar="FILE", type=Path, help="by default ../lib/libjcl_readback.so from the jcl command's folder")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    flags = parser.parse_args(sys.argv[1:split])
    flags.command = sys.argv[split + 1 :]
    if not flags.command:
        parser.error("a command must follow --")
    if not (jcl := shutil.which(flags.jcl)):
        parser.error(f"{flags.jcl} cannot be run")
    flags.layer = (flags.layer or Path(jcl).resolve().parent.parent / "lib/libjcl_readback.so").resolve()
    if not flags.layer.is_file():
        parser.error(f"{flags.layer} is missing: build the tests, or give --layer")
    if not os.path.exists(flags.input):
        parser.error(f"{flags.input} is missing")
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # So that the command is stopped too.
    return compare(flags)


if __name__ == "__main__":
    sys.exit(main())
