"""Encodes a moving pattern with the x264 that is named, whose look-ahead runs in OpenCL."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from results import noise, report

WIDTH, HEIGHT, FRAMES = 640, 512, 8


def main(x264: str) -> None:
    scene = (255 * noise(100, 130)).astype(np.uint8).repeat(8, axis=0).repeat(8, axis=1)
    no_colour = bytes([128]) * (WIDTH * HEIGHT // 2)
    frames = (scene[2 * frame :, 3 * frame :][:HEIGHT, :WIDTH].tobytes() + no_colour for frame in range(FRAMES))
    Path("in.yuv").write_bytes(b"".join(frames))

    flags = f"--opencl --threads 1 --no-progress --input-res {WIDTH}x{HEIGHT} --output out.264 in.yuv"
    run = subprocess.run([x264, *flags.split()], stderr=subprocess.PIPE, text=True, check=False)
    print(run.stderr)
    if run.returncode != 0:
        sys.exit(f"x264 ended with {run.returncode}")
    # After most errors it only warns, and goes on without OpenCL.
    if "OpenCL acceleration enabled" not in run.stderr or re.search(r"\[(warning|error)\]", run.stderr):
        sys.exit("OpenCL is not used")
    report("stream", np.fromfile("out.264", np.uint8))


if __name__ == "__main__":
    main(sys.argv[1])
