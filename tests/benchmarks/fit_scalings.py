"""Refit the constants in `lookalike/descriptors/scalings/` on the Corel-5k training split.

    python -m tests.benchmarks.fit_scalings DATA/corel5k

New constants make old vectors incomparable, so change the descriptors' versions with them.
"""

import csv
import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.linalg import eigh

from lookalike.descriptors import SPECS, classic, haar, haar_color
from lookalike.descriptors.scaling import FOLDER

# Chosen on folders that the fit had not seen, by their P@20 and by how close copies stay.
RECIPES = {
    "classic": (classic.measure, {"shrinkage": 0.2, "copy_weight": 0.25, "power": 0.5}),
    "haar": (haar.measure, {"shrinkage": 0.05, "copy_weight": 1.0, "power": 0.35}),
    "haar-color": (haar_color.measure, {"shrinkage": 0.05, "copy_weight": 4.0, "power": 0.35}),
}
COPY_EVERY = 5
JPEG_COPIES = {"haar-color"}  # it measures the fine colour detail that JPEG throws away


def fit(measured, classes, copy_changes, width, shrinkage, copy_weight, power):
    """Linear discriminants: shrink what varies within a class or with the picture's size.

    Each direction is then weighted by a power of its variance, which is large where classes differ.
    """
    centre, spread = measured.mean(axis=0), measured.std(axis=0)
    standard, changes = (measured - centre) / spread, copy_changes / spread
    within = standard.copy()
    for name in np.unique(classes):
        within[classes == name] -= standard[classes == name].mean(axis=0)
    noise = np.cov(within.T) + copy_weight * changes.T @ changes / len(changes)
    variances, directions = eigh(np.cov(standard.T), noise + shrinkage * np.eye(len(centre)))
    weights = (directions * np.maximum(variances, 0) ** power)[:, ::-1][:, :width]
    weights /= np.sqrt(((standard @ weights) ** 2).sum(axis=1).mean())
    return centre.astype(np.float32), (weights / spread[:, None]).astype(np.float32)


def without_frame(path):
    """Corel's black frames differ from folder to folder, and a fit would learn to tell them."""
    picture = Image.open(path).convert("RGB")
    left, top = picture.width // 16, picture.height // 16
    return picture.crop((left, top, picture.width - left, picture.height - top))


def as_jpeg(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=75)
    return Image.open(file)


def main(folder):
    with (folder / "labels.csv").open(newline="") as table:
        files = [row["file"] for row in csv.DictReader(table) if row["split"] == "train"]
    classes = np.array([Path(file).parent.name for file in files])
    pictures = [without_frame(folder / "images" / file) for file in files]
    copies = [
        picture.resize((picture.width // 2, picture.height // 2), Image.Resampling.LANCZOS)
        for picture in pictures[::COPY_EVERY]
    ]
    for name, (measure, settings) in RECIPES.items():
        measured = np.array([measure(picture) for picture in pictures], np.float64)
        saved = map(as_jpeg, copies) if name in JPEG_COPIES else copies
        changes = measured[::COPY_EVERY] - [measure(copy) for copy in saved]
        centre, weights = fit(measured, classes, changes, SPECS[name].width, **settings)
        np.savez(FOLDER / f"{name}.npz", centre=centre, weights=weights)
        print(f"{name}: {len(centre)} measurements -> {weights.shape[1]}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
