"""A tree of format 1, which named classes by their paths, as one of format 2 with every part at version 1."""

from typing import Any

State = dict[str, Any]  # Its values are nodes of the tree, not yet objects.

# Format 1's class names were unique, so their modules can be ignored.
_TAGS = {
    "Design": "design",
    "Notation": "notation",
    "Dictionary": "schema",
    "LocalQuantiles": "local-quantiles",
    "Quantiles": "quantiles",
    "Trees": "trees",
    "RowGenerator": "row-generator",
    "ColumnEncoder": "column-encoder",
    "TabularEncoder": "tabular-encoder",
    "MLP": "mlp",
    "RowDecoder": "row-decoder",
    "BoostedAFT": "xgboost-aft",
    "Cox": "cox",
    "FineGray": "fine-gray",
    "DATE": "date",
    "DATETimes": "date-times",
    "DeepHit": "deephit",
    "DeepHitNetwork": "deephit-network",
    "DMGP": "dmgp",
    "DeepProcess": "deep-process",
    "MGP": "mgp",
    "SurvivalForest": "forest",
    "ThresholdRegression": "threshold",
    "WeibullAFT": "weibull",
    "ADSGAN": "adsgan",
    "Bootstrap": "bootstrap",
    "CTGAN": "ctgan",
    "CouplingFlow": "coupling-flow",
    "NFlows": "nflows",
    "PrivBayes": "privbayes",
    "TVAE": "tvae",
    "Cascade": "cascade",
    "ClassStep": "cascade-class-step",
    "Closing": "cascade-closing",
    "Correction": "cascade-correction",
    "ColumnModel": "cascade-column",
    "Covariates": "cascade-covariates",
    "Formula": "cascade-formula",
    "Hazard": "cascade-hazard",
    "NumberStep": "cascade-number-step",
    "Outcome": "cascade-outcome",
    "SurvivalGAN": "survivalgan",
    "CensoringNetwork": "censoring-network",
    "ConditionalMixture": "conditional-mixture",
    "ConditionalGAN": "conditional-gan",
    "ConditionalVAE": "conditional-vae",
    "TimeRegressor": "time-regressor",
    "Guarded": "guarded",
    "Synthesizer": "synthesizer",
}
_UNUSED = ("losses", "notices")
# Attributes that a part had only in some fits.
_OPTIONAL = {
    "column-encoder": ("weights", "sds"),
    "cascade-column": ("number_step",),
    "time-regressor": ("spreads",),
    "conditional-gan": ("network",),
    "conditional-vae": ("network",),
    "conditional-mixture": ("weights", "means", "shares", "condition_shares", "sds"),
}


def converted(node: Any) -> Any:
    match node:
        case {"class": str(path), "state": state}:
            return _part(path.rpartition(":")[2], dict(converted(state)["pairs"]))
        case dict():
            return {key: converted(item) for key, item in node.items()}
        case list():
            return [converted(item) for item in node]
    return node


def _part(name: str, state: State) -> Any:
    if name.endswith("Settings") or name == "Timing":
        return _mapping(state)
    if name == "Dictionary":
        state["columns"] = {"tuple": [_column(dict(column["pairs"])) for column in state["columns"]["tuple"]]}
        return _tagged("schema", state)
    if name == "Column":
        return _column(state)
    if name == "Synthesizer":
        return _synthesizer(state)
    if "dictionary" in state:
        state["schema"] = state.pop("dictionary")
    if name == "PrivBayes":
        del state["spent"]
        state["settings"] = _mapping(dict(state["settings"]["pairs"]))
    if name == "Guarded":
        state["settings"] = None
    kept = {key: value for key, value in state.items() if key not in _UNUSED}
    return _tagged(_TAGS[name], dict.fromkeys(_OPTIONAL.get(_TAGS[name], ())) | kept)


def _column(state: State) -> Any:
    kind = state.pop("kind")
    unused = ("low", "high", "decimals", "step") if kind == "category" else ("ordered",)
    return _tagged(f"{kind}-column", {key: value for key, value in state.items() if key not in unused})


def _synthesizer(state: State) -> Any:
    """The notation now belongs to the columns, and an epsilon to a guarantee."""
    generator = state["generator"]["state"].get("inner", state["generator"])
    notation, schema = dict(state["notation"]["pairs"]), generator["state"]["schema"]["state"]
    for column in schema["columns"]["tuple"]:
        if column["state"]["name"] in notation:
            column["state"]["notation"] = notation[column["state"]["name"]]
    schema["declared"] = bool(state["epsilon"])
    protection = _tagged("guarantee", {"epsilon": state["epsilon"]}) if state["epsilon"] else _tagged("guard", {})
    kept = {key: state[key] for key in ("method", "seed", "generator")}
    return _tagged(
        "synthesizer", kept | {"options": _mapping(dict(state["options"]["pairs"])), "protection": protection}
    )


def _mapping(settings: State) -> Any:
    return {"pairs": [[key, value] for key, value in settings.items() if key != "secure"]}


def _tagged(tag: str, state: State) -> Any:
    return {"tag": tag, "version": 1, "state": state}
