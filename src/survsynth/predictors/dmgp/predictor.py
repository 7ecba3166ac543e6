"""The DMGP predictor and its one-layer case, trained by doubly stochastic variational inference."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import expit, log_ndtr, logit, ndtri
from scipy.stats import qmc
from torch import Tensor, nn

from survsynth.core.arrays import Array, at_most, random_stream
from survsynth.core.errors import InputError
from survsynth.core.limits import SMALL_CELL
from survsynth.neural.networks import Network, seeded
from survsynth.neural.training import Training, train
from survsynth.predictors.base import Covariates, HazardPredictor, incidence_from_hazards, least_positive
from survsynth.predictors.dmgp import start
from survsynth.predictors.dmgp.layer import CoregionalLayer
from survsynth.predictors.dmgp.likelihood import CensoredLikelihood

# A factorised posterior is too narrow. This factor on its log odds gave bands of 50% to 95% their stated coverage
# on models A and B, at seeds that no reported figure uses.
_BAND_WIDENING = 1.25
_NEAR_ZERO = 1e-12


class DeepProcess(Network):
    """Equation 1: Z = f_Z(X) + noise, then warped log net times = f_T(Z) + noise. With `hidden` 0, Z is X."""

    def __init__(self, inputs: int, hidden: int, causes: int, inducing: int, knots: Array) -> None:
        super().__init__()
        self.first = CoregionalLayer(inputs, hidden, inducing) if hidden else None
        self.last = CoregionalLayer(hidden or inputs, causes, inducing)
        self.log_noise = nn.Parameter(torch.tensor(-5.0)) if hidden else None
        self.likelihood = CensoredLikelihood(causes, knots)
        self.hidden = hidden
        self.double()

    def representation(self, x: Tensor, normal: Tensor) -> Tensor:
        return x if self.first is None or self.log_noise is None else self.first.draw(x, normal, self.log_noise.exp())

    def forward(self, x: Tensor, basis: Tensor, struck: Tensor, rows: int, prior_weight: float) -> Tensor:
        """The negative evidence lower bound for each of `rows` training rows, estimated on a batch."""
        hidden = self.representation(x, torch.randn(2, len(x), self.hidden, dtype=x.dtype, device=x.device))
        divergence = sum(layer.divergence() for layer in (self.first, self.last) if layer)
        penalty = prior_weight * divergence + self.likelihood.roughness()
        return penalty / rows - self.likelihood(*self.last(hidden), basis, struck).mean()


class DMGP(HazardPredictor):
    class Settings(Training):
        hidden: int = Field(3, ge=0)  # The paper's Q.
        inducing: PositiveInt = 16
        # At full weight from the first step, the prior flattens the hidden layer before it has found a bend.
        warm_up: float = Field(0.7, gt=0, le=1)  # The share of training over which the prior's weight rises.
        warp_pieces: PositiveInt = 6  # 1 gives Gaussian noise on log time.
        rows_per_point: PositiveInt = 1  # Each inducing point starts at the mean of so many neighbouring rows.
        draws: PositiveInt = 64
        batch_size: int = Field(512, ge=2)
        learning_rate: PositiveFloat = 0.015
        min_steps: PositiveInt = 200  # A cohort gets this many steps or `epochs` passes, whichever is more.
        epochs: PositiveInt | None = 60
        max_steps: PositiveInt | None = 4_000
        patience: PositiveInt | None = None  # The bound has its own penalty, so no rows are held out.

    grid_size = 24
    chunk_rows = 250
    settings_to_share = {"rows_per_point": SMALL_CELL}

    settings: Settings
    stored = ["floor", "earliest", "unit", "limits", "events", "network", "squared_slopes"]

    def bands(self, covariates: Covariates, times: ArrayLike, level: float = 0.9) -> tuple[Array, Array]:
        """Pointwise credible limits of `incidence`, which are to hold the truth with the chance `level`."""
        if not 0 < level < 1:
            raise InputError(f"A band's level must lie between 0 and 1, not {level}.")

        def limits(x: Array, times: Array) -> Array:
            draws = self._incidence_draws(x, times)
            odds = logit(np.clip(draws, _NEAR_ZERO, 1 - _NEAR_ZERO))
            middle, *ends = np.quantile(odds, [0.5, (1 - level) / 2, (1 + level) / 2], axis=0, method="hazen")
            tails = expit(middle + _BAND_WIDENING * (ends - middle)) * draws.any(axis=0)
            return np.stack([np.minimum(tails[0], draws.mean(axis=0)), np.maximum(tails[1], draws.mean(axis=0))], -1)

        both = self._in_chunks(limits, covariates, times)
        return both[..., 0], both[..., 1]

    def net_times(self, covariates: Covariates, draws: int, seed: int = 0) -> Array:
        """Draws, of shape (rows, causes, draws), of the time to each cause if it were the only one.

        No data can identify these: they rest on the causes being independent given the hidden layer.
        """
        rng, x = random_stream(seed), self.design(covariates)
        latent = self._latent(x, rng.normal(size=(draws, len(x), 2 * (self.network.hidden + self.causes))))
        warped = latent + rng.normal(size=latent.shape)
        log_times = np.r_[-50, self.network.likelihood.knots, 50]
        curve = self._warped(log_times)
        logs = np.stack([np.interp(warped[..., k], curve[:, k], log_times) for k in range(self.causes)])
        return np.maximum(self.unit * np.exp(logs.transpose(2, 0, 1)) - self.floor, 0)

    @property
    def relevance(self) -> pd.DataFrame:
        """Each covariate's share of the mean squared slope of each cause's latent function."""
        owners = pd.Index([name for name, _, _ in self.design.terms], name="covariate")
        shares = pd.DataFrame(self.squared_slopes, owners, list(self.schema.causes)).groupby(level=0, sort=False).sum()
        return shares / shares.sum()

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        settings, rng, device = self.settings, random_stream(self.seed), self.settings.hardware
        self.floor = least_positive(time) if (time == 0).any() else 0.0
        self.earliest = least_positive(time) * 1e-6
        self.unit = float(np.median(time[event > 0] + self.floor))
        # A value far outside the training rows would otherwise ride the linear mean to a certain outcome.
        self.limits = np.quantile(x, [0, 1], axis=0)
        log_time, struck = self._log_time(time), event[:, None] == np.arange(1, self.causes + 1)
        self.events = np.maximum(struck.sum(axis=0), 1)
        knots = np.unique(np.quantile(log_time[event > 0], np.linspace(0, 1, settings.warp_pieces + 1)[1:-1]))
        with seeded(self.seed):
            self.network = network = DeepProcess(x.shape[1], settings.hidden, self.causes, settings.inducing, knots)
            basis = network.likelihood.basis(log_time)
            self._start(x, time, struck, basis[:, 0].numpy(), rng)
            data = [part.to(device) for part in (torch.tensor(x).contiguous(), basis, torch.tensor(struck))]
            wanted = max(settings.min_steps, (settings.epochs or 0) * len(x) // settings.batch_size)
            steps = min(wanted, settings.max_steps or wanted)
            optimiser = settings.adam(network.to(device).parameters(), betas=(0.9, 0.99))
            progress = iter(np.arange(steps) / steps)

            def step(batch: Array) -> Tensor:
                rows, done = torch.from_numpy(batch), float(next(progress))
                optimiser.rate = settings.learning_rate * min(1, 2.5 * (1 - done))
                prior_weight = min(1, done / settings.warm_up)
                return optimiser.descend(network(*(part[rows] for part in data), len(x), prior_weight))

            train(network, step, None, np.arange(len(x)), settings.changed(epochs=None, max_steps=steps), rng)
        self.squared_slopes = self._squared_slopes(x[at_most(len(x), 500, rng)])

    def _start(self, x: Array, time: Array, struck: Array, run: Array, rng: np.random.Generator) -> None:
        network, targets = self.network, np.empty(struck.shape)
        with torch.no_grad():
            for cause, hit in enumerate(struck.T):
                score, targets[:, cause] = start.normal_scores(time, hit)
                rows = np.flatnonzero(hit) if hit.sum() > 2 else np.arange(len(x))
                intercept, slopes = start.warp_through(run[rows], score[rows])
                network.likelihood.intercept[cause] = intercept
                network.likelihood.raw_slopes[:, cause] = torch.tensor(slopes + np.log(-np.expm1(-slopes)))
            leading, linear = start.directions(x, targets, network.hidden)
            points = x[rng.choice(len(x), self.settings.inducing, replace=len(x) < self.settings.inducing)]
            if self.settings.rows_per_point > 1:
                points = start.local_means(x, points, self.settings.rows_per_point)
            if network.first:
                _start_layer(network.first, points, leading, np.sqrt(x.shape[1]), 0.1)
                on_hidden = np.linalg.lstsq(x @ leading, x @ linear, rcond=1e-3)[0]
                _start_layer(network.last, 1.5 * points @ leading, on_hidden, 2.0, 0.7)
                network.last.regress(torch.tensor(x @ leading), torch.tensor(targets - targets.mean(0)))
            else:
                _start_layer(network.last, points, linear, np.sqrt(x.shape[1]), 0.5)

    def _squared_slopes(self, x: Array) -> Array:
        inputs = torch.tensor(x, requires_grad=True)
        hidden = self.network.first(inputs)[0] if self.network.first else inputs
        totals = self.network.last(hidden)[0].sum(dim=0)
        slopes = [torch.autograd.grad(total, inputs, retain_graph=True)[0] for total in totals]
        return torch.stack(slopes, dim=2).square().mean(dim=0).numpy()

    def _log_time(self, time: Array) -> Array:
        return np.log(np.maximum(time + self.floor, self.earliest) / self.unit)

    def _warped(self, log_time: Array) -> Array:
        likelihood = self.network.likelihood
        return likelihood.warp(likelihood.basis(log_time))[0].detach().numpy()

    def _latent(self, x: Array, normal: Array) -> Array:
        """Draws of f_T, of shape (draws, rows, causes), from standard normals of shape (draws, rows or 1, many)."""
        first, last = (
            torch.tensor(np.stack(np.split(part, 2, -1))) for part in np.split(normal, [2 * self.network.hidden], -1)
        )
        with torch.no_grad():
            hidden = self.network.representation(torch.tensor(np.clip(x, *self.limits)), first)
            return self.network.last.draw(hidden, last).numpy()

    def _incidence_draws(self, x: Array, times: Array) -> Array:
        # Every row gets the same evenly spread draws, so its curves do not depend on the rows beside it.
        cube = qmc.LatinHypercube(2 * self.network.hidden + 4 * self.causes, scramble=False, rng=self.seed)
        shift, stretch, normal = np.split(
            ndtri(cube.random(self.settings.draws))[:, None], [self.causes, 2 * self.causes], -1
        )
        knots = self._knots(times)
        margin = self._latent(x, normal)[..., None] - self._warped(self._log_time(knots)).T
        # The warp is a point estimate. Its level and scale get the sampling error of a normal mean and spread.
        margin = (
            margin * np.exp(stretch / np.sqrt(2 * self.events))[..., None] + (shift / np.sqrt(self.events))[..., None]
        )
        hazards = -log_ndtr(margin)
        hazards[:, :, ~np.isin(np.arange(1, self.causes + 1), self.seen_causes)] = 0
        return incidence_from_hazards(hazards)[..., np.searchsorted(knots, times)]

    def _incidence(self, x: Array, times: Array) -> Array:
        return self._incidence_draws(x, times).mean(axis=0)


class MGP(DMGP):
    """The paper's one-layer baseline. Only the depth differs."""

    class Settings(DMGP.Settings):
        hidden: int = Field(0, ge=0, le=0)
        inducing: PositiveInt = 32


def _start_layer(layer: CoregionalLayer, points: Array, slopes: Array, lengthscale: float, amplitude: float) -> None:
    layer.inducing_points.copy_(torch.tensor(points))
    layer.slopes.copy_(torch.tensor(slopes))
    layer.kernel.lengthscale = lengthscale
    layer.mixing.mul_(amplitude)
    layer.whitened.chol_variational_covar.mul_(0.3)
