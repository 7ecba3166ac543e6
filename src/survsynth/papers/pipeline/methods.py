"""The config's names, resolved to estimators."""

from survsynth.core.errors import InputError, unknown
from survsynth.core.settings import merged
from survsynth.core.spec import Spec
from survsynth.generators.registry import CONTROLS, generator_names, generator_spec
from survsynth.neural.training import Training
from survsynth.papers.pipeline.config import Config, Method
from survsynth.predictors.registry import predictor_spec
from survsynth.privacy.guarded import Guarded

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
        if name not in (*self.config.methods, *generator_names(), *CONTROLS) and not name.startswith(SYNTHCITY):
            raise unknown("method", name, [*self.config.methods, *generator_names()])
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

    def guaranteed(self, name: str) -> Spec:
        """A method of the study of epsilon, which must take each of the study's."""
        spec = self.generator(name)
        for epsilon in self.config.guarantees.epsilons:
            Spec.of(spec.path, spec.options | {"epsilon": epsilon}, f"config: guarantees: {name}")
        return spec

    def model(self, name: str) -> Spec:
        return predictor_spec(name, self.config.model_options.get(name)).trained_with(self.config.training)
