"""The names under which parts are saved. A tag never changes; the class that it stands for may move or be renamed."""

from survsynth.core import plugins
from survsynth.core.errors import InputError

TAGS = {
    "category-column": "survsynth.cohort.columns:Category",
    "integer-column": "survsynth.cohort.columns:Integer",
    "number-column": "survsynth.cohort.columns:Number",
    "date-column": "survsynth.cohort.dates:Date",
    "identifier": "survsynth.cohort.identifiers:Identifier",
    "rule": "survsynth.rules.language:Rule",
    "lookup-rule": "survsynth.rules.lookups:Lookup",
    "keeper": "survsynth.rules.keeping:Keeper",
    "design": "survsynth.cohort.design:Design",
    "labels": "survsynth.cohort.notation:Labels",
    "notation": "survsynth.cohort.notation:Notation",
    "schema": "survsynth.cohort.schema:Schema",
    "local-quantiles": "survsynth.stats.quantiles:LocalQuantiles",
    "quantiles": "survsynth.stats.quantiles:Quantiles",
    "trees": "survsynth.stats.trees:Trees",
    "row-generator": "survsynth.neural.adversarial:RowGenerator",
    "column-encoder": "survsynth.neural.encoder:ColumnEncoder",
    "tabular-encoder": "survsynth.neural.encoder:TabularEncoder",
    "mlp": "survsynth.neural.networks:MLP",
    "row-decoder": "survsynth.neural.variational:RowDecoder",
    "xgboost-aft": "survsynth.predictors.boosted_aft:BoostedAFT",
    "cox": "survsynth.predictors.cox:Cox",
    "fine-gray": "survsynth.predictors.cox:FineGray",
    "date": "survsynth.predictors.date:DATE",
    "date-times": "survsynth.predictors.date:DATETimes",
    "deephit": "survsynth.predictors.deephit:DeepHit",
    "deephit-network": "survsynth.predictors.deephit:DeepHitNetwork",
    "dmgp": "survsynth.predictors.dmgp.predictor:DMGP",
    "deep-process": "survsynth.predictors.dmgp.predictor:DeepProcess",
    "mgp": "survsynth.predictors.dmgp.predictor:MGP",
    "forest": "survsynth.predictors.forest:SurvivalForest",
    "threshold": "survsynth.predictors.threshold:ThresholdRegression",
    "weibull": "survsynth.predictors.weibull:WeibullAFT",
    "adsgan": "survsynth.generators.baselines.adsgan:ADSGAN",
    "bootstrap": "survsynth.generators.baselines.bootstrap:Bootstrap",
    "ctgan": "survsynth.generators.baselines.ctgan:CTGAN",
    "coupling-flow": "survsynth.generators.baselines.nflows:CouplingFlow",
    "nflows": "survsynth.generators.baselines.nflows:NFlows",
    "privbayes": "survsynth.generators.baselines.privbayes:PrivBayes",
    "tvae": "survsynth.generators.baselines.tvae:TVAE",
    "cascade": "survsynth.generators.cascade.assembly:Cascade",
    "cascade-class-step": "survsynth.generators.cascade.classes:ClassStep",
    "cascade-closing": "survsynth.generators.cascade.closing:Closing",
    "cascade-correction": "survsynth.generators.cascade.correction:Correction",
    "cascade-column": "survsynth.generators.cascade.column:ColumnModel",
    "cascade-covariates": "survsynth.generators.cascade.covariates:CovariateChain",
    "cascade-formula": "survsynth.generators.cascade.formula:Formula",
    "cascade-hazard": "survsynth.generators.cascade.hazards:Hazard",
    "cascade-later": "survsynth.generators.cascade.later:LaterChain",
    "cascade-moments": "survsynth.generators.cascade.moments:Moments",
    "cascade-number-step": "survsynth.generators.cascade.numbers:NumberStep",
    "cascade-outcome": "survsynth.generators.cascade.outcome:OutcomeModel",
    "survivalgan": "survsynth.generators.survivalgan.assembly:SurvivalGAN",
    "censoring-network": "survsynth.generators.survivalgan.censoring:CensoringNetwork",
    "conditional-mixture": "survsynth.generators.survivalgan.mixture:ConditionalMixture",
    "conditional-gan": "survsynth.generators.survivalgan.networks:ConditionalGAN",
    "conditional-vae": "survsynth.generators.survivalgan.networks:ConditionalVAE",
    "time-regressor": "survsynth.generators.survivalgan.timing:TimeRegressor",
    "guarded": "survsynth.privacy.guarded:Guarded",
    "guarantee": "survsynth.privacy.protection:Guarantee",
    "guard": "survsynth.privacy.protection:Guard",
    "synthesizer": "survsynth.tasks.synthesize:Synthesizer",
}
_OWN = {path: tag for tag, path in TAGS.items()}
_GROUPS = ("generators", "predictors", "parts")


def tag_of(kind: type) -> str:
    """An outside package's class goes by its entry point, as "generators:NAME"."""
    path = plugins.class_path(kind)
    if tag := _OWN.get(path) or next((tag for tag, found in _outside().items() if found == path), None):
        return tag
    raise TypeError(f"{path} has no tag. Give it an entry point in the group survsynth.parts.")


def class_of(tag: str) -> type:
    if not (path := TAGS.get(tag) or _outside().get(tag)):
        fix = "Install the package that made it." if ":" in tag else "Upgrade survsynth."
        raise InputError(f"The model has a part called {tag!r}, which is not known here. {fix}")
    return plugins.resolve(path)


def _outside() -> dict[str, str]:
    return {f"{group}:{name}": path for group in _GROUPS for name, path in plugins.installed(group).items()}
