"""Generators by name. Each is imported only when it is asked for."""

from collections.abc import Mapping
from typing import Any

from survsynth.core.errors import unknown
from survsynth.core.settings import merged
from survsynth.estimator import Spec

_SURVIVALGAN = "survsynth.generators.survivalgan.assembly:SurvivalGAN"
GENERATORS: dict[str, tuple[str, dict[str, Any]]] = {
    "cascade": ("survsynth.generators.cascade.assembly:Cascade", {}),
    "survivalgan": (_SURVIVALGAN, {}),
    "survivalvae": (_SURVIVALGAN, {"covariates": "vae"}),
    "survivalgmm": (_SURVIVALGAN, {"covariates": "gmm"}),
    "ctgan": ("survsynth.generators.ctgan:CTGAN", {}),
    "tvae": ("survsynth.generators.tvae:TVAE", {}),
    "adsgan": ("survsynth.generators.adsgan:ADSGAN", {}),
    "privbayes": ("survsynth.generators.privbayes:PrivBayes", {}),
    "nflows": ("survsynth.generators.nflows:NFlows", {}),
}
# These protect nobody, so only studies may use them.
CONTROLS: dict[str, tuple[str, dict[str, Any]]] = {"bootstrap": ("survsynth.generators.bootstrap:Bootstrap", {})}


def generator_spec(name: str, options: Mapping[str, Any] | None = None, controls: bool = False) -> Spec:
    known = GENERATORS | CONTROLS if controls else GENERATORS
    if name not in known:
        raise unknown("method", name, known)
    path, preset = known[name]
    return Spec.of(path, merged(preset, options or {}), f"Options of {name}")
