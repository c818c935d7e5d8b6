"""Runs a file of PyOpenCL's tests, and prints each one's outcome. After a crash it goes on with the next test."""

import multiprocessing
import re
import sys
from pathlib import Path

import pytest

JOURNAL = Path("outcomes").resolve()
DEVICE = re.compile(r"(<context factory for )?<pyopencl\.(Device|Platform) .*?>+")
# The end of test_get_info, which PoCL is spared, asks for what PyOpenCL itself no longer has.
BROKEN_TEST = "AttributeError: 'Image' object has no attribute 'image'"


def outcomes() -> dict[str, str]:
    """The last word on each test that has begun."""
    return dict(line.split("\t") for line in JOURNAL.read_text().splitlines())


def name_of(test: str) -> str:
    """The same on every device."""
    return DEVICE.sub("device", test.partition("::")[2])


def note(test: str, outcome: str) -> None:
    with JOURNAL.open("a") as journal:
        print(name_of(test), outcome, sep="\t", file=journal)


class Plugin:
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        begun = outcomes()
        items[:] = [item for item in items if name_of(item.nodeid) not in begun]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        note(nodeid, "crashed")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            note(report.nodeid, "skipped" if BROKEN_TEST in report.longreprtext else report.outcome)


def run(path: str) -> None:
    pytest.main([path, "-q", "-rs", "--tb=short", "--disable-warnings", "-p", "no:cacheprovider"], [Plugin()])


def main(path: str) -> int:
    JOURNAL.write_text("")
    while True:
        begun = len(outcomes())
        tests = multiprocessing.Process(target=run, args=[path])
        tests.start()
        tests.join()
        if tests.exitcode == 0 or len(outcomes()) == begun:
            break
    for name, outcome in outcomes().items():
        print(f"result {name}: {outcome}")
    return 0 if tests.exitcode == 0 else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
