#!/usr/bin/python3
"""Measures what the virtual device on one local worker costs outside programs, by the figures that they report.

OCL_ICD_VENDORS should name one driver, so that both sides use the same device.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from compare import launched


def programs(large):
    """The name of each, its command, and a pattern for its figures, which are rates."""
    for name in ("compute-sp", "global-bandwidth"):
        yield f"clpeak {name}", ["clpeak", f"--{name}"], r"float\d* +: ([\d.]+)"
    for name, sizes in {"gemm": (1024, 8192), "gemv": (8192, 32768), "axpy": (1 << 26, 1 << 29)}.items():
        client = Path(__file__).with_name("blas_client.py")
        yield f"CLBlast {name}", [sys.executable, client, name, str(sizes[large])], r"^([\d.]+)$"
    flags = "-b -m 0 -D 1,2 --backend-ignore-cuda --backend-ignore-hip --machine-readable"
    yield "hashcat MD5", ["hashcat", *flags.split()], r"^1:0:.*:(\d+)$"


def measure(command, pattern, environment):
    """The mean of its figures, and its seconds."""
    start = time.perf_counter()
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900, check=False)
    figures = re.findall(pattern, result.stdout, re.MULTILINE)
    if result.returncode != 0 or not figures:
        sys.exit(f"{command} failed:\n{result.stdout}{result.stderr}")
    return statistics.geometric_mean(map(float, figures)), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jcl", help="the path of the jcl command")
    parser.add_argument("--large", action="store_true", help="sizes for a large GPU")
    parser.add_argument("--only", default="", help="only the programs whose names match this expression")
    parser.add_argument("--rounds", type=int, default=3, help="of a native run and one on each form of the device")
    flags = parser.parse_args()

    costs = {"on": [], "named": []}
    with launched(flags.jcl, 1, []) as virtual:
        sides = {"native": os.environ} | {form: virtual | {"JCL_SINGLE_DEVICE": form} for form in costs}
        for name, command, pattern in programs(flags.large):
            if not re.search(flags.only, name):
                continue
            rounds = [{side: measure(command, pattern, sides[side]) for side in sides} for _ in range(flags.rounds)]
            rates = {side: statistics.median(runs[side][0] for runs in rounds) for side in sides}
            seconds = {side: min(runs[side][1] for runs in rounds) for side in sides}  # the first run also compiles
            line = f"{name:24} {rates['native']:9.4g} in {seconds['native']:.1f} s"
            for form, listed in costs.items():
                listed.append(rates["native"] / rates[form] - 1)
                line += f"; {form} {listed[-1]:+7.1%} in {seconds[form]:.1f} s"
            print(line, flush=True)
    for form, listed in costs.items():
        print(f"single-device={form} costs {statistics.mean(listed):+.1%} on average; the target is at most 3%")


if __name__ == "__main__":
    main()
