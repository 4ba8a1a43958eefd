"""`lookalike evaluate`, the one command that works on images without a stack."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lookalike.descriptors import SPECS
from lookalike_cli.common import json_option
from lookalike_cli.output import progress_bar, say, show

if TYPE_CHECKING:
    from lookalike.evaluation.study import Study

_SHEET = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--labels",
    type=click.Path(exists=True, path_type=Path),
    help="A sheet, or COCO, YOLO or Parquet labels. Default: FOLDER/labels.csv.",
)
@click.option(
    "--captions", type=_SHEET, help="A CSV of file,caption. Default: FOLDER/captions.csv."
)
@click.option(
    "-d",
    "--descriptor",
    "names",
    multiple=True,
    type=click.Choice(list(SPECS)),
    help="Repeat for several. Default: all in LOOKALIKE_DESCRIPTORS.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of an own model, to compare with the descriptors. Repeat for several.",
)
@click.option("--sample", type=click.IntRange(2), help="Use this many images, chosen at random.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="lookalike-report",
    show_default=True,
    help="The folder for report.html and report.json.",
)
@json_option
def evaluate(
    folder: Path,
    labels: Path | None,
    captions: Path | None,
    names: tuple[str, ...],
    models: tuple[Path, ...],
    sample: int | None,
    output: Path,
    as_json: bool,
) -> None:
    """Measure search and tagging on images with labels, captions or a folder for each class."""
    from pydantic_core import to_json

    from lookalike.descriptors.own.trial import try_here
    from lookalike.evaluation.cache import VectorFile
    from lookalike.evaluation.dataset import read_dataset
    from lookalike.evaluation.describing import describe_images, load_variants
    from lookalike.evaluation.report import render
    from lookalike.evaluation.study import run_study, usable_descriptors
    from lookalike.settings import Settings
    from lookalike.workers.descriptors import cores

    settings = Settings()
    dataset = read_dataset(folder, labels, captions)
    if sample:
        dataset = dataset.sample(sample)
    say(dataset.summary(), err=True)
    specs, folders = {name: SPECS[name] for name in names or settings.descriptors}, {}
    for model in models:
        name = str(model) if model.name in specs else model.name
        specs[name], folders[name] = try_here(name, model), model
        if warning := specs[name].warning:
            say(f"{name}: {warning}", err=True)
    usable = usable_descriptors(dataset, {name: it.reads_text for name, it in specs.items()})
    output.mkdir(parents=True, exist_ok=True)
    runtime = replace(settings.runtime(), tell=partial(say, err=True))
    variants = [
        variant
        for name in usable
        for variant in load_variants(specs[name], runtime, folders.get(name))
    ]

    with closing(VectorFile(settings.cache / "evaluate" / "vectors.sqlite")) as stored:
        with progress_bar("Describing images") as advance:
            dataset, arrays = describe_images(dataset, variants, stored, cores(settings), advance)
        for problem in dataset.problems:
            say(problem, err=True)
        with progress_bar("Scoring descriptors") as advance:
            study = run_study(dataset, variants, arrays, stored, advance)

    (output / "report.json").write_bytes(to_json(study, indent=2))
    (output / "report.html").write_text(render(study), encoding="utf-8")
    show(study, as_json, _summary(study))
    say(f"Report: {click.format_filename(output / 'report.html')}", err=True)


def _summary(study: Study) -> Iterator[list[str]]:
    scores: dict[str, dict[str, float]] = {}
    for result in study.results:
        row = scores[result.name] = {}
        if result.ranking:
            row["P@20"] = result.ranking[0].precision_at[20]
            row["mAP"] = result.ranking[0].mean_average_precision
        if result.annotation:
            row["tag F1"] = result.annotation.learned.per_word.f1
        if result.text:
            row["text recall@1"] = result.text.recall_at[1]
    columns = list(dict.fromkeys(column for row in scores.values() for column in row))
    yield ["descriptor", *columns]
    for name, row in scores.items():
        yield [name, *(f"{100 * row[it]:.1f}" if it in row else "" for it in columns)]
