"""Simulates a periodic box of charged diatomic molecules with OpenMM's OpenCL platform."""

import numpy as np
import openmm  # type: ignore[import-untyped]
from results import noise, report

CELLS = (32, 16, 16)  # A molecule in each makes 256 KiB of positions.
SPACING = 0.5  # nm


def molecules(count: int) -> openmm.System:
    system = openmm.System()
    system.setDefaultPeriodicBoxVectors(*np.diag(CELLS) * SPACING)
    bonds, pairs = openmm.HarmonicBondForce(), openmm.NonbondedForce()
    pairs.setNonbondedMethod(openmm.NonbondedForce.PME)
    pairs.setCutoffDistance(0.8)
    pairs.setPMEParameters(3, 64, 32, 32)
    for _ in range(count):
        atoms = system.addParticle(14), system.addParticle(16)
        for charge in (0.2, -0.2):
            pairs.addParticle(charge, 0.3, 0.5)
        pairs.addException(*atoms, 0, 1, 0)
        bonds.addBond(*atoms, 0.12, 1e5)
    system.addForce(bonds)
    system.addForce(pairs)
    return system


def main() -> None:
    first = (np.indices(CELLS).reshape(3, -1).T + 0.1 * noise(int(np.prod(CELLS)), 3)) * SPACING
    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(molecules(len(first)), integrator, openmm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(np.stack([first, first + 0.07], axis=1).reshape(-1, 3))
    for steps in (0, 5):
        integrator.step(steps)
        state = context.getState(positions=True, forces=True)
        report(f"forces after {steps}", state.getForces(asNumpy=True))
        report(f"positions after {steps}", state.getPositions(asNumpy=True))


if __name__ == "__main__":
    main()
