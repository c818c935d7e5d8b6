"""Loads the C++ part, which needs some of the system's libraries."""

import importlib
import re

# By the start of a library's name. These packages have the same names in all releases of Debian and Ubuntu.
_PACKAGES = {
    "libOpenCL": "ocl-icd-libopencl1",
    "libPoco": "libpoco-dev",
    "libboost_serialization": "libboost-serialization-dev",
    "libfmt": "libfmt-dev",
    "libxxhash": "libxxhash0",
    "libzmq": "libzmq5",
}


def load() -> None:
    try:
        importlib.import_module("._core", __package__)
    except ImportError as error:
        missing = re.match(r"(\S+): cannot open shared object file", str(error))
        for start, package in _PACKAGES.items():
            if missing and missing[1].startswith(start):
                raise ImportError(f"jcl needs {missing[1]}; to get it, run: sudo apt install {package}") from error
        raise
