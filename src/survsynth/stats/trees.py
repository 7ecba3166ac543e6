"""XGBoost's boosters, in a form that can be saved."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored

if TYPE_CHECKING:  # Its import takes longer than a small cohort's whole run, which seldom needs trees.
    import xgboost


class Trees(Stored):
    def __init__(self, booster: "xgboost.Booster") -> None:
        self.booster = booster

    @classmethod
    def grow(
        cls,
        parameters: dict[str, Any],
        rounds: int,
        training: "xgboost.DMatrix",
        held_out: "xgboost.DMatrix | None" = None,
        patience: int = 10,
        tolerance: float = 0,
    ) -> Self:
        """Boost for `rounds`, or keep the best round on the held-out rows."""
        import xgboost

        parameters = {"tree_method": "hist", "nthread": 1, "verbosity": 0} | parameters
        if held_out is None:
            return cls(xgboost.train(parameters, training, rounds))
        stop = xgboost.callback.EarlyStopping(rounds=patience, min_delta=tolerance)
        booster = xgboost.train(
            parameters, training, rounds, evals=[(held_out, "held")], callbacks=[stop], verbose_eval=False
        )
        return cls(booster[: booster.best_iteration + 1])

    def __call__(self, x: Array, offset: Array | None = None) -> Array:
        """The raw margin. Trees that were grown from an offset need one here."""
        return self.booster.inplace_predict(x, predict_type="margin", base_margin=offset).astype(float)

    def export(self) -> dict[str, Any]:
        return {"ubj": np.frombuffer(self.booster.save_raw("ubj"), "u1")}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        import xgboost

        return cls(xgboost.Booster({"nthread": 1}, model_file=bytearray(state["ubj"])))


def table(x: Array, **fields: Any) -> "xgboost.DMatrix":
    import xgboost

    return xgboost.DMatrix(x, nthread=1, **fields)
