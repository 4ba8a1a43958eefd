"""A picture and its caption, on which every model is tried."""

import numpy as np

from lookalike.arrays import Pixels

TEXT = "a red sun over green hills and a blue sky"


def pixels() -> Pixels:
    """What TEXT says, drawn by arithmetic, so that it is the same with any imaging library."""
    y, x = np.mgrid[:224, :224]
    picture = np.stack([60 + y // 2, 130 + y // 3, np.full_like(y, 235)], axis=2)
    picture[(x - 160) ** 2 + (y - 55) ** 2 < 28**2] = (230, 40, 30)
    picture[y > 130 + (x - 50) ** 2 // 250] = (40, 150, 60)
    picture[y > 160 + (x - 180) ** 2 // 300] = (20, 100, 40)
    return picture.astype(np.uint8)
