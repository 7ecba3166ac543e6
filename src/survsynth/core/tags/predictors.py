"""Tags of the risk models."""

TAGS = {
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
    "risk-model": "survsynth.tasks.risk.model:RiskModel",
    "threshold": "survsynth.predictors.threshold:ThresholdRegression",
    "weibull": "survsynth.predictors.weibull:WeibullAFT",
}
