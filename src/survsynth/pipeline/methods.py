"""The config's names, resolved to estimators."""

from survsynth.core.errors import InputError, unknown
from survsynth.core.settings import merged
from survsynth.estimator import Spec
from survsynth.generators.guarded import Guarded
from survsynth.generators.registry import CONTROLS, GENERATORS, generator_spec
from survsynth.models.registry import predictor_spec
from survsynth.models.training import Training
from survsynth.pipeline.config import Config, Method

SYNTHCITY = "synthcity-"


class Methods:
    def __init__(self, config: Config) -> None:
        self.config = config
        Training.parse(config.training, "config: training")
        for name in config.model_options:
            self.model(name)

    def definition(self, name: str, path: tuple[str, ...] = ()) -> Method:
        if name in path:
            raise InputError(f"config: the method {name!r} is like itself.")
        if name not in {**self.config.methods, **GENERATORS, **CONTROLS} and not name.startswith(SYNTHCITY):
            raise unknown("method", name, [*self.config.methods, *GENERATORS])
        method = self.config.methods.get(name, Method())
        base = self.definition(method.like, (*path, name)) if method.like else Method(generator=name)
        options = merged(base.options, method.options)
        return method.changed(generator=method.generator or base.generator, options=options, label=method.label or name)

    def generator(self, name: str) -> Spec:
        method = self.definition(name)
        spec = generator_spec(method.generator or name, method.options, controls=True).trained_with(
            self.config.training
        )
        return Guarded.around(spec) if method.guard else spec

    def model(self, name: str) -> Spec:
        return predictor_spec(name, self.config.model_options.get(name)).trained_with(self.config.training)
