"""How far a tag's suggestions can be trusted, by the owner's examples, each left out in turn."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from lookalike.tagging.hierarchy import implied, lineage

THRESHOLDS = (40, 50, 60, 70, 80, 90, 95)  # percent
_USUAL = THRESHOLDS.index(80)
_ENOUGH = 10  # suggestions checked, below which a share says little
_WELL_TAUGHT = 30  # examples, past which a few more change little


@dataclass
class Checks:
    """For one tag. The lists count the suggestions at or above each of `THRESHOLDS`."""

    examples: int = 0
    others: int = 0  # pictures that were tagged without it, or on which it was rejected
    right: list[int] = field(default_factory=lambda: [0] * len(THRESHOLDS))
    wrong: list[int] = field(default_factory=lambda: [0] * len(THRESHOLDS))

    @property
    def more_examples(self) -> int:
        """How many would help: enough to check by, and more while most are not found again."""
        if self.examples < _ENOUGH:
            return max(_ENOUGH - self.examples, 5)
        is_missed = 2 * self.right[_USUAL] < self.examples
        return 5 if is_missed and self.examples < _WELL_TAUGHT else 0

    @property
    def in_words(self) -> str:
        """At 80%, or else at the highest threshold that any example reached."""
        advice = f"; {self.more_examples} more examples would help." if self.more_examples else "."
        reached = [at for at in range(_USUAL + 1) if self.right[at] + self.wrong[at]]
        if not self.examples:
            return f"No picture has this tag yet, so its suggestions are unchecked{advice}"
        if not self.others:
            return (
                "Every tagged picture has this tag, so mistakes would not show; "
                "reject it on a few pictures, or give others their own tags."
            )
        if not reached:
            return f"None of its examples is found from the others{advice}"
        at = reached[-1]
        right, checked = self.right[at], self.right[at] + self.wrong[at]
        share = f"{right} of {checked} checked"
        if checked > 20:  # never rounded up to all, while one was wrong
            share = f"about {min(round(20 * right / checked), 20 - (right < checked))} of 20"
        return f"At {THRESHOLDS[at]}%, {share} are right{advice}"


class Tally:
    """Compares what examples were given with what they would have been offered."""

    def __init__(self, context: Collection[str] = ()) -> None:
        self._context = implied(context)
        self._checks: defaultdict[str, Checks] = defaultdict(Checks)
        self._tagged = self._described = 0

    def add(
        self, confidences: Mapping[str, float], taught: Collection[str], rejected: Collection[str]
    ) -> None:
        """A picture with only rejections or context tags says nothing of other tags, nor one with
        only `Birds` of `Birds|Wren`."""
        given, is_described = implied(taught), not self._context.keys() >= set(taught)
        undivided = set(taught).difference(it for tag in taught for it in lineage(tag)[:-1])
        self._tagged, self._described = self._tagged + bool(given), self._described + is_described
        for tag in given:
            self._checks[tag].examples += 1
        for tag in rejected:
            self._checks[tag].others += not (given if tag in self._context else is_described)
        for tag, confidence in confidences.items():
            if (percent := round(100 * confidence)) < THRESHOLDS[0]:
                continue
            is_refused = any(it in rejected for it in lineage(tag))
            is_asked = given if tag in self._context else is_described
            if tag in given or is_refused or (is_asked and undivided.isdisjoint(lineage(tag))):
                counts = self._checks[tag].right if tag in given else self._checks[tag].wrong
                for at, threshold in enumerate(THRESHOLDS):
                    counts[at] += percent >= threshold

    def checks(self) -> dict[str, Checks]:
        def others(tag: str, it: Checks) -> int:
            return (
                it.others
                + (self._tagged if tag in self._context else self._described)
                - it.examples
            )

        return {
            tag: Checks(it.examples, others(tag, it), it.right, it.wrong)
            for tag, it in self._checks.items()
        }
