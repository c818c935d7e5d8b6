"""Runs the manual's page on Python, and the package's installation where a system package is missing."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_page_prints_what_it_says(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "share/doc/python.md").read_text(), re.DOTALL)
    unmodified = [block for block in blocks if "import pyopencl" in block]
    own = [block for block in blocks if block not in unmodified]
    for code, python, flags in (
        ("".join(own), sys.executable, []),
        (*unmodified, "/usr/bin/python3", ["--single-device"]),
    ):
        (tmp_path / "page.py").write_text(code)
        out = subprocess.check_output(["jcl", "launch", "--local", "2", *flags, "--", python, "page.py"], cwd=tmp_path)
        assert out.decode().splitlines() == re.findall(r"print\(.*  # (.*)", code) != []


def test_a_missing_system_package_is_named(tmp_path):
    flags = ["-DJCL_BUILD_PYTHON=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_Poco=ON", "-DJCL_BUILD_COMPILER=OFF"]
    result = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, *flags], capture_output=True, text=True)
    assert result.returncode != 0
    assert re.search(r"sudo apt install libpoco-dev clang\S* libclang\S*-dev llvm\S*-dev", result.stderr)
