"""Fit the statistics that tell the vision tower which tokens it can afford to merge.

    python -m tests.benchmarks.calibrate_merging COREL5K_FOLDER

Needs torch and transformers, and about five minutes of one core. Reads the training split only.
"""

import csv
import random
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from transformers import SiglipVisionModel

from lookalike.descriptors.semantic.checkpoint import REPOSITORY, REVISION, SIDE, WIDTH
from lookalike.descriptors.semantic.towers import CALIBRATION

PICTURES = 180


def pictures(folder):
    """Corel's photos are small and wordless, so some are tiled for detail and some lettered."""
    with (folder / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    words = sorted({tag for row in rows for tag in row["tags"].split(";")})
    chance = random.Random(0)

    def photo(side):
        whole = Image.open(folder / "images" / chance.choice(rows)["file"]).convert("RGB")
        inside = (6, 6, whole.width - 6, whole.height - 6)  # the scans have black borders
        return whole.resize((side, side), Image.Resampling.BILINEAR, inside)

    for index in range(PICTURES):
        picture = photo(SIDE)
        if index % 3 == 1:
            for _ in range(chance.randint(1, 4)):
                side = chance.randint(70, 140)
                picture.paste(photo(side), [chance.randint(0, SIDE - side) for _ in "xy"])
        if index % 5 == 2:
            for _ in range(chance.randint(1, 3)):
                ImageDraw.Draw(picture).text(
                    (chance.randint(0, 120), chance.randint(0, 200)),
                    chance.choice([str.title, str.upper])(" ".join(chance.sample(words, 2))),
                    chance.choice(["white", "black", "yellow", "red"]),
                    ImageFont.load_default(chance.randint(11, 28)),
                )
        yield picture


def observe(folder):
    """Tokens where they enter each MLP, and the gradient there of a random view of the vector.

    Both are (layers, pictures, tokens, width).
    """
    torch.manual_seed(0)
    model = SiglipVisionModel.from_pretrained(REPOSITORY, revision=REVISION).requires_grad_(False)
    seen, tokens, gradients = [], [], []
    for name, module in model.named_modules():
        if name.endswith("layer_norm2"):
            module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    for picture in pictures(folder):
        pixels = torch.tensor(np.array(picture)).permute(2, 0, 1)[None] / 127.5 - 1
        vector = model(pixels.requires_grad_()).pooler_output[0]
        view = vector / vector.norm() @ torch.randn(WIDTH)
        gradients.append(torch.cat(torch.autograd.grad(view, seen)).numpy())
        tokens.append(torch.cat(seen).detach().numpy())
        seen.clear()
    return np.stack(tokens, axis=1), np.stack(gradients, axis=1)


def fit_importance(tokens, gradients):
    """(width,): ridge regression of log gradient energy on normalised tokens, within pictures."""
    spread = tokens.std(axis=-1, keepdims=True)
    normal = (tokens - tokens.mean(axis=-1, keepdims=True)) / spread
    energy = np.square(gradients * spread).sum(axis=-1)
    target = np.log(energy / energy.mean(axis=1, keepdims=True) + 0.02)
    x = (normal - normal.mean(axis=1, keepdims=True)).reshape(-1, WIDTH)
    y = (target - target.mean(axis=1, keepdims=True)).ravel()
    fit = np.linalg.solve(x.T @ x / len(x) + 0.01 * np.eye(WIDTH), x.T @ y / len(x))
    return 0.7 * fit  # tempered: gradients overstate what a finite change does


def save(tokens, gradients):
    importance = [fit_importance(*layer) for layer in zip(tokens, gradients, strict=True)]
    np.savez(CALIBRATION, importance=np.array(importance, np.float32))


if __name__ == "__main__":
    save(*observe(Path(sys.argv[1])))
