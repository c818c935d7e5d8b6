#!/usr/bin/python3
"""Runs outside OpenCL programs through workers. One that fails there runs natively too, and must fail there as well.

The applications, which `install-apps` installs, must give the results of a native run.
"""

import argparse
import collections
import contextlib
import functools
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from applications import APPLICATIONS
from case import Case, Outcome, attempt
from native import native_outcome
from suites import SUITES

TELL_AND_WAIT = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


@contextlib.contextmanager
def launched(
    jcl: str, workers: int, flags: Sequence[str], for_workers: Mapping[str, str] | None = None
) -> Iterator[dict[str, str]]:
    """The environment that `jcl launch` gives a program, while its workers run."""
    command = [jcl, "launch", "--local", str(workers), *flags, "--", sys.executable, "-c", TELL_AND_WAIT]
    for_workers = for_workers or {}
    environment = {**os.environ, **for_workers}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as launch:
        assert launch.stdout
        yield {name: value for name, value in json.loads(launch.stdout.readline()).items() if name not in for_workers}


def launched_for(case: Case, flags: argparse.Namespace) -> contextlib.AbstractContextManager[dict[str, str]]:
    words = [f"--{name}={value}" for name in ("placement", "split") if (value := getattr(flags, name))]
    if flags.single_device:
        words.append("--single-device=named" if case.named else "--single-device")
    return launched(flags.jcl, flags.single_device or case.workers, [*words, *case.flags], case.worker_environment)


def judged(case: Case, outcome: Outcome, native: Outcome | None) -> Outcome:
    """With any differences from the native run's results as a failure, at the end of its text."""
    differences = case.differences(native.text, outcome.text) if native and case.differences else []
    if not differences:
        return outcome
    return Outcome(False, "\n".join([outcome.text, *differences, f"{len(differences)} differ from the native run"]))


def verdict_on(case: Case, environment: Mapping[str, str], flags: argparse.Namespace) -> str:
    def told(verdict: str, text: str) -> str:
        print(f"{case.name}: {verdict}", text[-1500:] if verdict.isupper() else "", flush=True)
        return verdict

    native = native_outcome(case, flags.native) if case.differences else None
    if native and not native.passed:
        return told("NO NATIVE RESULT", native.text)
    outcomes = [judged(case, attempt(case, environment), native) for _ in range(flags.runs)]
    if flags.verbose:
        print(*(outcome.text for outcome in outcomes), sep="\n", flush=True)
    failures = [text for passed, text in outcomes if not passed]
    if not failures:
        return "pass"
    if len(failures) < flags.runs:
        return told("VARY", failures[0])
    if not case.quick and not (native or native_outcome(case, flags.native)).passed:
        return told("do not pass natively", failures[0])
    return told(f"need {case.needs}" if case.needs else "FAIL", failures[0])


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jcl", help="the path of the jcl command")
    parser.add_argument(
        "suites", nargs="*", help=f"of {', '.join(SUITES)}, and with --apps {', '.join(APPLICATIONS)}; by default all"
    )
    parser.add_argument("--quick", action="store_true", help="only the part that the tests run")
    parser.add_argument("--only", default="", help="only the cases whose names match this expression")
    parser.add_argument("--runs", type=int, default=1, help="runs of each case in a row, which must agree")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="cases at a time")
    parser.add_argument("--verbose", action="store_true", help="show all that each case prints through JCL")
    parser.add_argument("--single-device", type=int, metavar="N", help="on the virtual device, with N workers")
    parser.add_argument("--placement", choices=["adaptive", "round-robin", "shortest-queue"], help="on that device")
    parser.add_argument("--split", choices=["adaptive", "always", "never"], help="on that device")
    parser.add_argument("--apps", type=Path, metavar="FOLDER", help="the folder that install-apps has filled")
    parser.add_argument(
        "--native", type=Path, metavar="FOLDER", help="keep native results there; empty it when a package changes"
    )
    flags = parser.parse_intermixed_args()

    if (flags.placement or flags.split) and not flags.single_device:
        parser.error("--placement and --split need --single-device")
    if flags.apps and not (flags.apps / "python/bin/python").exists():
        parser.error(f"install-apps has not filled {flags.apps}")
    known = [*SUITES, *(APPLICATIONS if flags.apps else [])]
    for name in flags.suites:
        if name not in known:
            parser.error(f"{name} needs --apps" if name in APPLICATIONS else f"there is no suite {name}")
    flags.suites = flags.suites or known
    return flags


def main() -> int:
    flags = parse_flags()
    good = True
    for name in flags.suites:
        listed = list(SUITES[name]() if name in SUITES else APPLICATIONS[name](flags.apps.resolve()))
        if not listed:
            sys.exit(f"{name} is not installed")
        cases = [case for case in listed if (case.quick or not flags.quick) and re.search(flags.only, case.name)]
        if not cases:
            continue
        with launched_for(cases[0], flags) as environment, ThreadPoolExecutor(flags.jobs) as pool:
            verdicts = collections.Counter(
                pool.map(functools.partial(verdict_on, environment=environment, flags=flags), cases)
            )
        print(f"{name}:", ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common()), flush=True)
        good = good and verdicts["pass"] > 0 and not any(verdict.isupper() for verdict in verdicts)
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
