"""A dense layer as two narrow ones, where its inputs vary in few directions."""

from collections.abc import Iterator

import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.descriptors.semantic.checkpoint import SIDE, Affine


def narrow(layer: Affine, inputs: Floats, spread: Floats) -> tuple[Affine, Affine]:
    """The two layers that come closest to this one on these inputs (count, width).

    Reduced-rank regression. What passes between them is evened out and then mixed by `spread`, an
    orthogonal (rank, rank) matrix, so that faint directions survive rounding to 8 bits.
    """
    mean = inputs.mean(axis=0)
    weight = layer.weight.astype(np.float64)
    centred = (inputs - mean).astype(np.float64)
    root = np.linalg.cholesky(centred.T @ centred / len(inputs) + 1e-6 * np.eye(len(mean)))
    outputs = root.T @ weight
    energies, mixes = (it[..., -len(spread) :] for it in np.linalg.eigh(outputs @ outputs.T))
    directions = outputs.T @ mixes / np.sqrt(energies)
    gains = energies**0.25  # the two layers share each direction's size
    first = (weight @ directions / gains @ spread).astype(np.float32)
    second = (spread.T @ (directions * gains).T).astype(np.float32)
    return Affine(first, -mean @ first), Affine(second, mean @ layer.weight + layer.bias)


def drawn_pictures(count: int) -> Iterator[Pixels]:
    """Overlapping discs and boxes of all sizes, with grain: their patches vary as a photo's do.

    Lee, Mumford and Huang's "dead leaves" (2001).
    """
    chance = np.random.RandomState(0)  # a stream that NumPy has frozen
    for at in range(count):
        ground = chance.uniform(30, 225) + chance.normal(0, 30, 3)
        picture = np.full((SIDE, SIDE, 3), (255, ground, 0, ground)[at % 4], np.float64)
        contrast, leaves = chance.uniform(10, 90), int(2 ** chance.uniform(4, 10))
        for reach in np.sort(100 ** chance.uniform(size=leaves) ** 2).astype(int)[::-1]:
            row, column = chance.randint(SIDE, size=2)
            rows = slice(max(row - reach, 0), min(row + reach, SIDE))
            columns = slice(max(column - reach, 0), min(column + reach, SIDE))
            y, x = np.ogrid[rows, columns]
            inside = (y - row) ** 2 + (x - column) ** 2 < chance.choice([1, 1, 2]) * reach**2
            colour = ground + contrast * (chance.normal() + chance.normal(0, 0.4, 3))
            picture[rows, columns][inside] = colour
        grain = chance.normal(0, chance.choice([0, 2, 8]), (SIDE, SIDE, 1))
        yield np.clip(picture + grain, 0, 255).astype(np.uint8)
