"""A case's outcome without JCL, kept in a folder for later runs."""

import hashlib
import os
import tempfile
from pathlib import Path

from case import Case, Outcome, attempt, native_environment


def key_of(case: Case) -> str:
    """Changes with the case, its scripts and the choice of a driver, but not with the version of a package."""
    scripts = [word.read_bytes() for word in case.command if isinstance(word, Path) and word.suffix == ".py"]
    drivers = [os.environ.get(name) for name in ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES")]
    facts = (case.command, case.environment, case.native_environment, scripts, drivers)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def native_outcome(case: Case, folder: Path | None) -> Outcome:
    """Only an outcome that passes is kept."""
    kept = folder / f"{Path(case.name).name}-{key_of(case)}.txt" if folder else None
    if kept and kept.exists():
        return Outcome(True, kept.read_text())
    outcome = attempt(case, native_environment(case))
    if kept and outcome.passed:
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=kept.parent, delete=False) as whole:
            whole.write(outcome.text)
        Path(whole.name).replace(kept)
    return outcome
