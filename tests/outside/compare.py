#!/usr/bin/python3
"""Runs outside OpenCL programs through workers. One that fails there runs natively too, and must fail there as well."""

import argparse
import collections
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from suites import SUITES

TELL_AND_WAIT = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


@contextlib.contextmanager
def launched(jcl, workers, flags):
    """The environment that `jcl launch` gives a program, while its workers run."""
    command = [jcl, "launch", "--local", str(workers), *flags, "--", sys.executable, "-c", TELL_AND_WAIT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as launch:
        yield json.loads(launch.stdout.readline())


def attempt(case, environment):
    """Whether it passes, and what it printed."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as output:
        with subprocess.Popen(
            case.command,
            env=environment | case.environment,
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
        return case.passes(program.returncode, text, Path(folder)), text


def verdict_on(case, environment, runs):
    results = [attempt(case, environment) for _ in range(runs)]
    failures = [text for passed, text in results if not passed]
    if not failures:
        return "pass"
    if len(failures) < runs:
        verdict = "VARY"
    elif not case.quick and not attempt(case, dict(os.environ))[0]:
        verdict = "do not pass natively"
    else:
        verdict = f"need {case.needs}" if case.needs else "FAIL"
    print(f"{case.name}: {verdict}", failures[0][-1500:] if verdict.isupper() else "", flush=True)
    return verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jcl", help="the path of the jcl command")
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; by default all")
    parser.add_argument("--quick", action="store_true", help="only the part that the tests run")
    parser.add_argument("--only", default="", help="only the cases whose names match this expression")
    parser.add_argument("--runs", type=int, default=1, help="runs of each case in a row, which must agree")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="cases at a time")
    parser.add_argument("--single-device", type=int, metavar="N", help="on the virtual device, with N workers")
    flags = parser.parse_intermixed_args()

    good = True
    for name in flags.suites or SUITES:
        listed = list(SUITES[name]())
        if not listed:
            sys.exit(f"{name} is not installed")
        cases = [case for case in listed if (case.quick or not flags.quick) and re.search(flags.only, case.name)]
        if not cases:
            continue
        launch = launched(
            flags.jcl, flags.single_device or cases[0].workers, ["--single-device"] * bool(flags.single_device)
        )
        with launch as environment, ThreadPoolExecutor(flags.jobs) as pool:
            count = len(cases)
            verdicts = collections.Counter(pool.map(verdict_on, cases, [environment] * count, [flags.runs] * count))
        print(f"{name}:", ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common()), flush=True)
        good = good and verdicts["pass"] > 0 and not any(verdict.isupper() for verdict in verdicts)
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
