"""Tagging quality and time on Corel-5k, and on two sets of classes renamed with codes.

python -m tests.benchmarks.tagging DATA CACHE [DESCRIPTOR]
"""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from lookalike.descriptors import SPECS
from lookalike.evaluation.annotation import Labelled, coded_classes, evaluate
from tests.benchmarks.tagging_data import embedder, read_labels, vectors_of


def per_word(scores):
    return (
        f"per word P {scores.precision:.1%} R {scores.recall:.1%} F1 {scores.f1:.1%} "
        f"N+ {scores.recalled_words:.0f}/{scores.words}"
    )


def per_image(scores):
    return (
        f"per image P {scores.precision:.1%} R {scores.recall:.1%} F1 {scores.f1:.1%} "
        f"ECE {scores.calibration_error:.3f}"
    )


def show(report):
    print("adaptive", per_word(report.adaptive_per_word), per_image(report.adaptive_per_image))
    for run in (report.learned, *report.few_labels):
        time = f"{run.milliseconds:.2f} ms"
        print(f"{run.tagged} tagged", per_word(run.per_word), per_image(run.per_image), time)


def main(data, kept, name="semantic"):
    data, kept = Path(data), Path(kept)
    embed = embedder(kept) if SPECS[name].reads_text else None

    def labelled(dataset, split=None):
        labels = read_labels(data / dataset)
        rows = [at for at, row in enumerate(labels) if split in (None, row["split"])]
        vectors = vectors_of(data / dataset, name, kept)
        return Labelled(vectors[rows], [labels[row]["tags"] for row in rows])

    show(evaluate(labelled("corel5k", "train"), labelled("corel5k", "test"), embed))
    for dataset in ("wang1k", "kth_tips"):
        run = coded_classes(labelled(dataset), embed)
        print(dataset, f"accuracy {run.accuracy:.1%}", per_image(run.per_image))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
