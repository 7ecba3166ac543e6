"""Each piece of training that is written out for speed equals the library's."""

import copy

import pytest
import torch

from survsynth.generators.baselines.nflows import CouplingFlow
from survsynth.neural.adam import Adam
from survsynth.neural.critic import Critic
from survsynth.neural.networks import MLP, Dropout, seeded


@pytest.fixture(autouse=True)
def _seeded():
    with seeded(0):
        yield


@pytest.mark.parametrize("hidden", [(), (7,), (9, 6), (5, 8, 4)])
def test_the_critic_s_gradients_are_autograd_s(hidden, monkeypatch):
    critic, rows = Critic(5, hidden, 0.3).double(), torch.randn(3 * 11, 5, dtype=torch.double, requires_grad=True)
    masks = {width: (torch.rand(len(rows), width) > 0.3).double() / 0.7 for width in hidden}
    monkeypatch.setattr(critic.dropout, "mask", lambda x: masks[x.shape[1]])
    x = rows
    for layer in critic.layers:
        x = torch.nn.functional.leaky_relu(layer(x), 0.2) * masks[layer.out_features]
    score = critic.head(x)
    (slope,) = torch.autograd.grad(score.sum(), rows, create_graph=True)
    loss = score[11:22].mean() - score[:11].mean() + 10 * (slope[22:].norm(dim=1) - 1).square().mean()
    expected = torch.autograd.grad(loss, list(critic.parameters()))
    torch.testing.assert_close(tuple(critic.gradients(*rows.detach().chunk(3), 10)), expected)
    torch.testing.assert_close(critic.score_and_slope(rows.detach()), (score, slope))


def test_adam_is_torch_s():
    ours, x = MLP(4, (6,), 2, "tanh", batch_norm=True, residual=True), torch.randn(20, 4)
    theirs = copy.deepcopy(ours)
    adam, reference = (
        Adam(ours.parameters(), 0.01, 0.1, (0.5, 0.9)),
        torch.optim.AdamW(theirs.parameters(), 0.01, (0.5, 0.9), weight_decay=0.1),
    )
    for _ in range(10):
        adam.descend(ours(x).square().mean())
        reference.zero_grad()
        theirs(x).square().mean().backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("features", [2, 7])
def test_the_flow_s_likelihood_is_zuko_s(features):
    flow, x = CouplingFlow(features, 3, (8,)), torch.randn(30, features)
    for parameter in flow.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    latent, log_jacobian = flow.transform().call_and_ladj(x)
    torch.testing.assert_close(flow(x), (latent.square().sum(dim=1) / 2 - log_jacobian).mean())


def test_dropout_drops_every_unit_at_its_rate_and_keeps_the_mean():
    dropout, x = Dropout(0.25), torch.ones(100, 30, requires_grad=True)
    passes = torch.stack([dropout(x) for _ in range(200)])
    assert ((passes == 0).float().mean(dim=(0, 1)) - 0.25).abs().max() < 0.02
    assert passes.mean().item() == pytest.approx(1, abs=0.02) and (passes[0] != passes[1]).any()
