"""Runs a pipeline on OpenCV's UMat."""

import os
import sys
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike
from results import noise, report

# OpenCV silently does on the host what it cannot build, so these must be in its cache afterwards.
PROGRAMS = {"color_rgb", "filterSepRow", "filterSepCol", "warp_affine", "resize", "morph", "histogram", "minmaxloc"}


def umat(array: ArrayLike) -> cv2.UMat:
    return cast(cv2.UMat, cv2.UMat(array))  # type: ignore[call-overload]


def main() -> None:
    colour = umat((255 * noise(512, 640, 3)).astype(np.uint8))
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    blurred = cv2.GaussianBlur(grey, (7, 7), 2)
    slope = cv2.Sobel(blurred, cv2.CV_32F, 1, 0)
    turned = cv2.warpAffine(slope, umat(cv2.getRotationMatrix2D((320, 256), 20, 1)), (640, 512))
    larger = cv2.resize(turned, (800, 600))
    equalized = cv2.equalizeHist(cv2.erode(blurred, umat(np.ones((3, 3), np.uint8))))
    report("range", cv2.minMaxLoc(larger)[:2])
    report("larger", larger.get())
    report("equalized", equalized.get())
    report("slope", slope.get())
    report("blurred", blurred.get())
    report("grey", grey.get())

    cache = Path(os.environ["OPENCV_OPENCL_CACHE_DIR"])
    missing = sorted(name for name in PROGRAMS if not any(cache.rglob(f"*--{name}_*.bin")))
    if missing or not cv2.ocl.useOpenCL():
        sys.exit(f"OpenCL is not used for {', '.join(missing) or 'anything'}")


if __name__ == "__main__":
    main()
