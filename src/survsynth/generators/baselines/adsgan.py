"""ADS-GAN (Yoon et al. 2020): each row is made from a real one, and is rewarded for lying far from it."""

import numpy as np
from scipy.stats import entropy
from torch import Tensor

from survsynth.core.arrays import Array
from survsynth.generators.baselines.whole_table import WholeTableGenerator
from survsynth.neural.adversarial import AdversarialSettings, Game, RowGenerator, energy_criterion
from survsynth.neural.layout import Encoded, generate
from survsynth.neural.networks import tensor
from survsynth.neural.training import train


class ADSGAN(WholeTableGenerator):
    class Settings(AdversarialSettings):
        identifiability: float = 0.1

    needs = "a real record for each row that it makes"

    settings: Settings
    stored = ["records", "network"]

    def _train(self, encoded: Encoded, split: tuple[Array, Array], rng: np.random.Generator) -> list[float]:
        settings, (rows, held), sizes = self.settings, split, self.encoder.sizes
        self.records = encoded
        self.network = RowGenerator(self.encoder.scalars, sizes, self.encoder.scalars + sum(sizes), settings)
        game = Game(self.network, 0, settings, len(rows))
        data = self.network.layout.pack(*encoded)
        self.network.layout.start_from(data)
        weights = tensor(identifying_weights(*encoded, sizes), data.device)

        def step(batch: Array) -> Tensor:
            source = data[rng.choice(rows, len(batch))]

            def nearness(_: Tensor, fake: Tensor) -> Tensor:
                return -settings.identifiability * (weights * (fake - source)).norm(dim=1).mean()

            return game.step(data[batch], source, source[:, :0], nearness)

        probe = data[rng.choice(rows, 1_000)]
        criterion = energy_criterion(data[held], lambda network, _: network(probe))
        return train(self.network, step, criterion, rows, game.settings, rng)

    def _generate(self, rows: int, rng: np.random.Generator) -> Encoded:
        layout, chosen = self.network.layout, np.resize(rng.permutation(self.rows), rows)
        classes, scalars = (part[chosen] for part in self.records)
        return generate(layout, lambda part: self.network(layout.pack(classes[part], scalars[part])), rows, rng)


def identifying_weights(classes: Array, scalars: Array, sizes: tuple[int, ...]) -> Array:
    """The inverse of each feature's entropy, as a rare trait identifies more. Scaled to a mean square of 1."""
    features = [*np.round(scalars * 2).T, *classes.T]
    entropies = np.array([entropy(np.unique(feature, return_counts=True)[1]) for feature in features])
    weights = np.repeat(1 / np.maximum(entropies, 0.1), [1] * scalars.shape[1] + list(sizes))
    return weights / np.sqrt(np.mean(weights**2))
