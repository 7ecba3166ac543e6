"""Generators by name. Each is imported only when it is asked for."""

from collections.abc import Mapping
from typing import Any

from survsynth.core import plugins
from survsynth.core.errors import unknown
from survsynth.core.settings import merged
from survsynth.core.spec import Spec

_SURVIVALGAN = "survsynth.generators.survivalgan.assembly:SurvivalGAN"
GENERATORS: dict[str, tuple[str, dict[str, Any]]] = {
    "cascade": ("survsynth.generators.cascade.assembly:Cascade", {}),
    "survivalgan": (_SURVIVALGAN, {}),
    "survivalvae": (_SURVIVALGAN, {"covariates": "vae"}),
    "survivalgmm": (_SURVIVALGAN, {"covariates": "gmm"}),
    "ctgan": ("survsynth.generators.baselines.ctgan:CTGAN", {}),
    "tvae": ("survsynth.generators.baselines.tvae:TVAE", {}),
    "adsgan": ("survsynth.generators.baselines.adsgan:ADSGAN", {}),
    "privbayes": ("survsynth.generators.baselines.privbayes:PrivBayes", {}),
    "nflows": ("survsynth.generators.baselines.nflows:NFlows", {}),
}
# These never run behind the guard. Users get them only with a guarantee, which needs a public dictionary.
GUARANTEED: dict[str, tuple[str, dict[str, Any]]] = {
    "private": ("survsynth.generators.private.assembly:Private", {}),
}
# These protect nobody, so only studies may use them.
CONTROLS: dict[str, tuple[str, dict[str, Any]]] = {
    "bootstrap": ("survsynth.generators.baselines.bootstrap:Bootstrap", {})
}


def generator_names() -> list[str]:
    """Those that users may run: ours, then those of outside packages."""
    return list({**GENERATORS, **GUARANTEED, **plugins.installed("generators")})


def generator_spec(name: str, options: Mapping[str, Any] | None = None, controls: bool = False) -> Spec:
    ours = GENERATORS | GUARANTEED | (CONTROLS if controls else {})
    if name not in ours and name not in plugins.installed("generators"):
        raise unknown("method", name, generator_names())
    path, preset = ours.get(name) or (plugins.installed("generators")[name], {})
    return Spec.of(path, merged(preset, options or {}), f"Options of {name}")
