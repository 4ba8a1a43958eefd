"""A study as one HTML page that needs no other file."""

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from lookalike.evaluation.retrieval import CURVE_STEPS, PAGE
from lookalike.evaluation.study import Result, Study
from lookalike.evaluation.sweeps import DRAWS


@dataclass(frozen=True)
class Line:
    result: Result
    points: Sequence[tuple[float, float]]  # x in the plot's units; y from 0 to 1


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    ticks: Sequence[int]  # from the lowest x to the highest
    lines: Sequence[Line]

    def across(self, x: float) -> float:
        """Where x lies, from 0 at the left to 1 at the right."""
        span = self.ticks[-1] - self.ticks[0]
        return (x - self.ticks[0]) / span if span else 0.5


def render(study: Study) -> str:
    environment = Environment(
        loader=PackageLoader("lookalike.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: f"{100 * share:.1f}"
    environment.filters["count"] = "{:,}".format
    results = study.results
    return environment.get_template("report.html").render(
        study=study,
        results=results,
        descriptors=list(dict.fromkeys(result.descriptor for result in results)),
        curves=[_curves(results, number) for number in range(len(results[0].ranking))],
        sweeps=[_sweep(results, number) for number in range(len(results[0].sweeps))],
        calibration=_calibration(results),
        page=PAGE,
        draws=DRAWS,
    )


def _curves(results: Sequence[Result], number: int) -> Plot:
    recalls = [100 * step / CURVE_STEPS for step in range(CURVE_STEPS + 1)]
    lines = [Line(it, list(zip(recalls, it.ranking[number].curve, strict=True))) for it in results]
    title = f"Precision against recall, {results[0].ranking[number].metric}"
    return Plot(title, "Recall (%)", "Precision (%)", range(0, 101, 20), lines)


def _sweep(results: Sequence[Result], number: int) -> list[Plot]:
    sweep = results[0].sweeps[number]
    ticks = [getattr(point, sweep.varies) for point in sweep.points]
    if ticks[-1] - ticks[0] > 100:  # the low end would be too crowded to read
        ticks = [x for x in ticks if x % 50 == 0]

    def line(result: Result, score: str) -> Line:
        points = result.sweeps[number].points
        return Line(result, [(getattr(it, sweep.varies), getattr(it, score)) for it in points])

    return [
        Plot(
            f"{score.title()}: {sweep.title}",
            sweep.varies.title(),
            f"{score.title()} (%)",
            ticks,
            [line(result, score) for result in results],
        )
        for score in ("precision", "recall")
    ]


def _calibration(results: Sequence[Result]) -> Plot:
    lines = []
    for result in results:
        if result.annotation and not result.printed:
            bins = result.annotation.learned.per_image.calibration
            lines.append(Line(result, [(100 * it.confidence, it.share_right) for it in bins]))
    title = "Confidence against the share of suggestions that are right"
    return Plot(title, "Confidence (%)", "Right (%)", range(0, 101, 20), lines)
