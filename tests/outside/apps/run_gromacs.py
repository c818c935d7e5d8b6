"""Has the gmx that is named build its non-bonded kernels, and run them once on a box of water.

The forces are not compared: the kernels need the lock-step of a real GPU, and are wrong on a CPU natively too.
"""

import subprocess
import sys
from pathlib import Path

TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spc.itp"
[system]
water
[molecules]
"""


def main(gmx: str) -> None:
    def run(words: str) -> None:
        if subprocess.run([gmx, "-quiet", "-nobackup", *words.split()], check=False).returncode != 0:
            sys.exit(f"gmx {words} failed")

    Path("topol.top").write_text(TOPOLOGY)
    Path("grompp.mdp").write_text("nsteps = 0\ncoulombtype = PME\n")
    run("solvate -cs spc216.gro -box 6 6 6 -o conf.gro -p topol.top")
    run("grompp")
    run("mdrun -nb gpu -pme cpu -ntmpi 1 -ntomp 1 -rerun conf.gro")

    log = Path("md.log").read_text()
    if "short-ranged interactions on the GPU" not in log or "Finished mdrun" not in log:
        sys.exit("OpenCL is not used")
    print("result kernels: built")


if __name__ == "__main__":
    main(sys.argv[1])
