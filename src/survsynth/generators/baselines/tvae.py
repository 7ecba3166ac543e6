"""TVAE (Xu et al. 2019)."""

import numpy as np
import torch

from survsynth.core.arrays import Array
from survsynth.generators.baselines.whole_table import WholeTableGenerator
from survsynth.neural.layout import Encoded, generate
from survsynth.neural.variational import RowDecoder, VariationalSettings, train_decoder


class TVAE(WholeTableGenerator):
    Settings = VariationalSettings

    settings: VariationalSettings
    stored = ["network"]

    def _train(self, encoded: Encoded, split: tuple[Array, Array], rng: np.random.Generator) -> list[float]:
        self.network = RowDecoder(self.encoder.scalars, self.encoder.sizes, 0, self.settings).to(self.settings.hardware)
        data = self.network.layout.pack(*encoded)
        self.network.layout.start_from(data)
        return train_decoder(self.network, data, data[:, :0], split, self.settings, rng)

    def _generate(self, rows: int, rng: np.random.Generator) -> Encoded:
        return generate(self.network.layout, lambda part: self.network(torch.empty(rows, 0)[part]), rows, rng)
