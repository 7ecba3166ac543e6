"""Patients as cell codes, whether real or simulated."""

from typing import NamedTuple

import numpy as np

from survsynth.core.arrays import Array


class Rows(NamedTuple):
    covariates: Array  # Of shape (columns, patients).
    time: Array
    event: Array


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]


def shortened(vectors: Array) -> Array:
    """Each row scaled down to length 1, if it is longer."""
    return vectors / np.maximum(lengths(vectors), 1)


def rowwise_product(vectors: Array, matrix: Array) -> Array:
    """Unlike `@`, it rounds a row in the same way whichever rows stand beside it."""
    return np.einsum("ij,kj->ik", np.ascontiguousarray(vectors), np.ascontiguousarray(matrix.T))
