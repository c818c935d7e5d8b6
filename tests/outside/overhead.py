#!/usr/bin/python3
"""For jcl-benchmarks: outside programs natively, and on the virtual device through one local worker.

Prints a line for each: the rates that it reports natively and on the virtual device, and then its name.
OCL_ICD_VENDORS should name one driver, so that both sides use the same device.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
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
    """The mean of its figures."""
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900, check=False)
    figures = re.findall(pattern, result.stdout, re.MULTILINE)
    if result.returncode != 0 or not figures:
        sys.exit(f"{command} failed:\n{result.stdout}{result.stderr}")
    return statistics.geometric_mean(map(float, figures))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jcl", help="the path of the jcl command")
    parser.add_argument("--large", action="store_true", help="sizes for a large GPU")
    parser.add_argument("--only", default="", help="only the programs whose names match this expression")
    parser.add_argument("--rounds", type=int, default=1, help="of a native run and one on the virtual device")
    flags = parser.parse_args()

    with launched(flags.jcl, 1, []) as virtual:
        sides = {"native": os.environ, "virtual": virtual | {"JCL_SINGLE_DEVICE": "on"}}
        for name, command, pattern in programs(flags.large):
            if not re.search(flags.only, name) or not shutil.which(command[0]):
                continue
            rounds = [{side: measure(command, pattern, sides[side]) for side in sides} for _ in range(flags.rounds)]
            print(*(statistics.median(runs[side] for runs in rounds) for side in sides), name, flush=True)


if __name__ == "__main__":
    main()
