"""Finding and settling duplicates."""

from collections.abc import Callable, Iterable, Sequence
from itertools import batched, count
from typing import Any, Literal

from lookalike import limits
from lookalike.client.requests import Requests, listed
from lookalike.client.transport import segment
from lookalike.schemas import duplicates as schemas
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.tasks import Accepted


class DuplicateRequests(Requests):
    def find_duplicates(self, against: str | None = None) -> str:
        body = schemas.FindDuplicates(against=against)
        return self._call("POST /duplicates", Accepted, body).task_id

    def duplicates(self, **page: Any) -> schemas.Duplicates:
        return self._call("GET /duplicates", schemas.Duplicates, schemas.DuplicatePage(**page))

    def copied_folders(self, **page: Any) -> schemas.CopiedFolders:
        return self._call("GET /duplicates/folders", schemas.CopiedFolders, Page(**page))

    def differences(
        self, first: str, second: str, against: str | None = None
    ) -> schemas.Differences:
        pair = schemas.ImagePair(first=first, second=second, against=against)
        return self._call("GET /duplicates/differences", schemas.Differences, pair)

    def settling_plan(
        self, kind: Literal["identical", "copies"], folder: str | None = None
    ) -> list[schemas.Planned]:
        """All that can go with no loss. Nothing changes until it is given to `settle_all`."""
        planned: list[schemas.Planned] = []
        for offset in count(0, limits.MAX_PAGE_SIZE):
            asked = schemas.PlanPage(
                kind=kind, folder=folder, k=limits.MAX_PAGE_SIZE, offset=offset
            )
            plan = self._call("GET /duplicates/plan", schemas.Plan, asked)
            planned += plan.groups
            if offset + limits.MAX_PAGE_SIZE >= plan.total:
                break
        return planned

    def settle(self, keep: str | schemas.Choice, *spare: str | schemas.Choice) -> schemas.Settled:
        """Keep one image, by id, or one file in place of others. `undo(step)` takes it back."""
        kept, *others = (
            schemas.Choice(id=it) if isinstance(it, str) else it for it in (keep, *spare)
        )
        return self._settle([schemas.Settlement(keep=kept, spare=others)], None)

    def settle_all(
        self,
        groups: Iterable[schemas.Settlement | schemas.Planned],
        progress: Callable[[schemas.Settled], None] = lambda so_far: None,
    ) -> schemas.Settled:
        """As one step. A group that is refused is listed with its cause, and the rest go on."""
        total = schemas.Settled(images=0, files=0, held=[], left=[], refused=[])
        settlements = (it.settlement if isinstance(it, schemas.Planned) else it for it in groups)
        for some in batched(settlements, schemas.MAX_SETTLEMENTS):
            answer = self._settle(list(some), total.step, in_bulk=True)
            total.step = answer.step
            for name in ("images", "files", "held", "left", "refused"):
                setattr(total, name, getattr(total, name) + getattr(answer, name))
            progress(total)
        return total

    def prefer_folder(self, folder: str | None) -> None:
        body = schemas.Preference(folder=folder)
        self._call("PATCH /duplicates/preference", schemas.Preferred, body)

    def not_duplicates(
        self, ids: Sequence[str], against: str | None = None, *, apart_from: Sequence[str] = ()
    ) -> str:
        """Returns the dismissal's id."""
        body = schemas.NotDuplicates(
            ids=listed(ids), against=against, apart_from=listed(apart_from)
        )
        return self._call("POST /duplicates/dismiss", schemas.Dismissed, body).dismissal

    def dismissals(self, **page: Any) -> schemas.Dismissals:
        return self._call("GET /duplicates/dismissals", schemas.Dismissals, Page(**page))

    def take_back_dismissal(self, dismissal: str) -> None:
        self._call(f"DELETE /duplicates/dismissals/{segment(dismissal)}", Changed)

    def _settle(
        self, groups: list[schemas.Settlement], step: str | None, *, in_bulk: bool = False
    ) -> schemas.Settled:
        body = schemas.Settlements(groups=groups, step=step, pass_over_refused=in_bulk)
        return self._call("POST /duplicates/settle", schemas.Settled, body, repeatable=False)
