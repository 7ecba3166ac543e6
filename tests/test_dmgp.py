import gpytorch
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from survsynth import InputError, metrics, predictor
from survsynth.neural.networks import seeded
from survsynth.papers.datasets.simulators import observed
from survsynth.predictors.dmgp.layer import JITTER, CoregionalLayer
from survsynth.predictors.dmgp.predictor import DeepProcess


@pytest.fixture(scope="module")
def bent():
    """Cause 1 is U-shaped in `bend`, and cause 2 is linear in `slope`."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(1_500, 4)), columns=["bend", "slope", "noise", "more noise"])
    cohort = observed(x, 1_500 * rng.exponential(size=(1_500, 2)) * np.exp(np.c_[0.7 - 0.7 * x.bend**2, x.slope]), rng)
    train, test = cohort.split(0)
    return predictor("dmgp").fit(train), train, test


def test_the_layer_equals_gpytorch():
    with seeded(0):
        layer, x = CoregionalLayer(3, 2, 5).double(), torch.randn(7, 3).double()
        for parameter in layer.parameters():
            parameter.data.add_(0.5 * torch.randn_like(parameter))

    class Reference(gpytorch.models.ApproximateGP):
        def __init__(self):
            strategy = gpytorch.variational.VariationalStrategy(
                self, layer.inducing_points.data, layer.whitened, jitter_val=JITTER
            )
            strategy.variational_params_initialized.fill_(1)
            super().__init__(strategy)

        def forward(self, x):
            return gpytorch.distributions.MultivariateNormal(torch.zeros(x.shape[:-1]).double(), layer.kernel(x))

    with torch.no_grad():
        theirs, (mean, variance) = Reference()(x), layer.latent(x)
        assert_allclose(mean.T, theirs.mean, atol=1e-6)
        assert_allclose(variance.T, theirs.variance, atol=1e-6)


def test_every_parameter_gets_a_gradient():
    with seeded(0):
        network = DeepProcess(4, 3, 2, 5, np.array([-0.5, 0.5]))
        for parameter in network.parameters():
            parameter.data.add_(0.3 * torch.randn_like(parameter))
        basis = network.likelihood.basis(np.linspace(-2, 2, 20))
        network(torch.randn(20, 4).double(), basis, torch.rand(20, 2) < 0.3, 20, 1.0).backward()
    assert [name for name, parameter in network.named_parameters() if not parameter.grad.any()] == []


def test_it_finds_a_bend_that_cox_cannot(bent):
    model, train, test = bent
    deep, linear = (
        metrics.cause_specific_concordance(
            test.time, test.event, fit.incidence(test.covariates, [500])[:, 0, 0], horizon=500
        )
        for fit in (model, predictor("cox").fit(train))
    )
    assert deep > linear + 0.1


def test_relevance_points_at_each_cause_s_covariate(bent):
    assert bent[0].relevance.idxmax().tolist() == ["bend", "slope"]


def test_bands_hold_the_estimate_and_cover_the_truth(bent):
    model, _, test = bent
    rows = test.covariates
    (lower, upper), estimate = model.bands(rows, [500]), model.incidence(rows, [500])
    rates = np.exp(-np.c_[0.7 - 0.7 * rows.bend**2, rows.slope]) / 1_500
    total = rates.sum(axis=1, keepdims=True)
    truth = (rates / total * -np.expm1(-500 * total))[..., None]
    assert ((lower <= estimate) & (estimate <= upper)).all()
    assert 0.87 <= ((lower <= truth) & (truth <= upper)).mean() <= 0.99
    with pytest.raises(InputError, match="between 0 and 1"):
        model.bands(rows, [500], level=90)


def test_net_times_race_to_the_predicted_incidence(bent):
    model, _, test = bent
    net = model.net_times(test.covariates[:10], 4_000)
    raced = ((net.argmin(axis=1) == 0) & (net.min(axis=1) <= 500)).mean(axis=1)
    assert_allclose(raced, model.incidence(test.covariates[:10], [500])[:, 0, 0], atol=0.03)
