"""Compares OpenMM's forces in a box of water with those of its reference platform, and then simulates it."""

from typing import Any

import numpy as np
import openmm
from openmm import app, unit


def main() -> None:
    field = app.ForceField("tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(field, boxSize=openmm.Vec3(2.2, 2.2, 2.2))
    system = field.createSystem(box.topology, nonbondedMethod=app.PME, constraints=app.HBonds)

    def start(platform: str, **properties: str) -> Any:
        integrator = openmm.VerletIntegrator(0.001)
        context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform), properties)
        context.setPositions(box.positions)
        context.applyConstraints(1e-6)
        return context

    def forces(context: Any) -> Any:
        return context.getState(forces=True).getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system)

    def energy(context: Any) -> float:
        state = context.getState(energy=True)
        return float((state.getPotentialEnergy() + state.getKineticEnergy()).value_in_unit(unit.kilojoule_per_mole))

    wanted = forces(start("Reference"))
    for precision in ["single", "double"]:
        context = start("OpenCL", Precision=precision)
        error = np.linalg.norm(forces(context) - wanted) / np.linalg.norm(wanted)
        openmm.LocalEnergyMinimizer.minimize(context, maxIterations=20)
        before = energy(context)
        context.getIntegrator().step(50)
        drift = abs(energy(context) / before - 1)
        print(f"{precision}: force error {error:.1e}, energy drift {drift:.1e}", flush=True)
        assert error < 1e-3 and drift < 1e-2


if __name__ == "__main__":
    main()
