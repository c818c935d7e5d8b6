"""One outside program as a case that passes or fails, and how it is run."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


@dataclass
class Case:
    name: str
    command: Sequence[str | Path]
    # From the exit status and all that it printed. It may also look into the folder that it ran in.
    passes: Callable[[int, str, Path], bool] = lambda status, text, folder: status == 0
    quick: bool = False  # It runs in the tests, and must pass whatever it does natively.
    workers: int = 1
    seconds: int = 600
    folder: Path | None = None  # Where it runs, if not in an empty one.
    environment: dict[str, str] = field(default_factory=dict)
    needs: str = ""  # The optional feature without which it cannot pass.
    # Like `workers`, these three are the same throughout a suite.
    flags: Sequence[str] = ()  # For `jcl launch`.
    worker_environment: dict[str, str] = field(default_factory=dict)
    named: bool = False  # Its results depend on the vendor, so the virtual device must give its first member's.

    native_environment: dict[str, str] = field(default_factory=dict)  # What only a native run gets.
    after_native: bool = False  # It finds its folder as a native run has left it.
    # From what it printed natively and through JCL, the differences that make it fail.
    differences: Callable[[str, str], list[str]] | None = None


class Outcome(NamedTuple):
    passed: bool
    text: str


def native_environment(case: Case) -> dict[str, str]:
    return dict(os.environ) | case.native_environment


def run_in(folder: Path, case: Case, environment: Mapping[str, str]) -> Outcome:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        with subprocess.Popen(
            case.command,
            env={**environment, **case.environment},
            cwd=case.folder or folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as program:
            try:
                program.wait(case.seconds)
            except subprocess.TimeoutExpired:
                os.killpg(program.pid, signal.SIGKILL)
        output.seek(0)
        text = output.read()
        return Outcome(case.passes(program.returncode, text, folder), text)


def attempt(case: Case, environment: Mapping[str, str]) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        if case.after_native and not (first := run_in(Path(folder), case, native_environment(case))).passed:
            return Outcome(False, f"{first.text}\nThat was the native run before it.")
        return run_in(Path(folder), case, environment)
