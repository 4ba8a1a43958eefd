"""A catalogue picture that covers a sixth of a photo, searched for among Wang's 1,000."""

import math

import numpy as np
from PIL import Image, ImageEnhance

from tests.benchmarks.bench import report, seconds
from tests.support.pictures import encoded

SHARE = 1 / 6


def regions(bench):
    collection, products = bench.collection("wang1k"), bench.samples("wang1k")
    scenes = sorted((bench.data / "coco200/images/val2017").iterdir())
    for title, is_askew in (("pasted as it is", False), ("tilted by 10 to 20° and relit", True)):
        chance, plain, first, overlaps, times = np.random.default_rng(0), [], [], [], []
        for path in scenes:
            product = products[chance.integers(len(products))]
            query, place = _composed(path, product.path, chance, is_askew)
            answers = []

            def search(query=query, answers=answers, **options):
                answers.append(collection.search(query, k=1, annotate=False, **options).results[0])

            times.append([seconds(search), seconds(search, regions=True)])
            plain.append(answers[0].id == product.id)
            first.append(answers[1].id == product.id)
            overlaps += [_overlap(answers[1].region, place)] * first[-1]
        report(
            f"{title}: first without regions; with", f"{np.mean(plain):.0%}; {np.mean(first):.0%}"
        )
        report("  the region's median overlap with the true one", f"{np.median(overlaps):.2f}")
        whole, by_regions = np.median(times, axis=0)
        report("  time, against a plain search", f"{by_regions / whole:.1f}x")


def _composed(scene_path, product_path, chance, is_askew):
    scene, product = (Image.open(path).convert("RGB") for path in (scene_path, product_path))
    zoom = math.sqrt(SHARE * math.prod(scene.size) / math.prod(product.size))
    product = product.resize([round(side * zoom) for side in product.size])
    if is_askew:
        product = ImageEnhance.Brightness(product).enhance(chance.uniform(0.75, 1.25))
        angle = chance.choice([-1, 1]) * chance.uniform(10, 20)
        product = product.convert("RGBA").rotate(angle, Image.Resampling.BICUBIC, expand=True)
    corner = chance.integers(np.maximum(np.subtract(scene.size, product.size), 0) + 1)
    scene.paste(product, tuple(corner), product if is_askew else None)
    return encoded(scene, quality=85), np.r_[corner, corner + product.size] / (scene.size * 2)


def _overlap(one, other):
    """Intersection over union."""
    boxes = np.array([one, other])
    shared = np.maximum(boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0), 0).prod()
    return shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() - shared)
