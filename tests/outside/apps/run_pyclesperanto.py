"""Filters, projects and segments a picture and a volume with pyclesperanto."""

import sys

import pyclesperanto as cle  # type: ignore[import-untyped]
from results import noise, report


def main() -> None:
    if cle.get_backend_name().lower() != "opencl":
        sys.exit("OpenCL is not used")

    picture = cle.push(noise(320, 384))
    blurred = cle.gaussian_blur(picture, sigma_x=3, sigma_y=3)
    edges = cle.sobel(blurred)
    bright = cle.greater_constant(blurred, scalar=0.52)
    report("blur", cle.pull(blurred))
    report("edges", cle.pull(edges))
    report("difference", cle.pull(cle.add_images_weighted(picture, blurred, factor1=1, factor2=-1)))
    report("labels", cle.pull(cle.connected_component_labeling(bright)))

    volume = cle.push(noise(24, 64, 80, seed=1))
    smooth = cle.gaussian_blur(volume, sigma_x=1, sigma_y=2, sigma_z=1)
    report("projection", cle.pull(cle.maximum_z_projection(smooth)))
    report("transposed", cle.pull(cle.transpose_xz(smooth)))
    report("volume", cle.pull(smooth))


if __name__ == "__main__":
    main()
