"""Exchanging tags with the keywords of files."""

from collections.abc import Callable, Iterator
from pathlib import Path

from lookalike.client.requests import AnyPath, Requests
from lookalike.client.transport import LONG_PATIENCE, segment
from lookalike.schemas.base import Changed
from lookalike.schemas.collections import CollectionInfo
from lookalike.schemas.exchange import (
    Agreement,
    ExchangeCursor,
    ExchangeImage,
    ExchangeImages,
    ExportOptions,
    ExportReport,
    LastExport,
    LastExports,
    RestoreHierarchy,
    Sightings,
    Written,
)
from lookalike.schemas.tasks import Accepted


class ExchangeRequests(Requests):
    def export_to(
        self,
        folder: AnyPath,
        embed: bool = False,
        dry_run: bool = False,
        progress: Callable[[int, int], None] = lambda finished, total: None,
    ) -> ExportReport:
        """Bring the tags and the keywords in a folder on this machine into agreement."""
        from lookalike.metadata.export import Export

        service = _OverHttp(self._transport, self.name)
        export = Export(Path(folder), service, ExportOptions(embed=embed, dry_run=dry_run))
        return export.run(service.pages(progress))

    def export_watched(self, folder_id: str, embed: bool = False, dry_run: bool = False) -> str:
        """The same, done by the service in a folder that it watches. See `exports` afterwards."""
        asked = ExportOptions(embed=embed, dry_run=dry_run)
        return self._call(f"POST /folders/{segment(folder_id)}/export", Accepted, asked).task_id

    def exports(self) -> list[LastExport]:
        """What the service's last export to each watched folder did."""
        return self._call("GET /exports", LastExports).exports

    def restore_hierarchy(self, dry_run: bool = False) -> Changed:
        """Give flat tags the paths that their files have, as one step."""
        asked = RestoreHierarchy(dry_run=dry_run)
        return self._call("POST /restore-hierarchy", Changed, asked, patience=LONG_PATIENCE)


class _OverHttp(Requests):
    def pages(self, progress: Callable[[int, int], None]) -> Iterator[list[ExchangeImage]]:
        total, finished = self._call("GET ", CollectionInfo).images, 0
        after: int | None = 0
        while after is not None:
            asked = ExchangeCursor(after=after)
            page = self._call("GET /exchange", ExchangeImages, asked, patience=LONG_PATIENCE)
            yield page.images
            after, finished = page.next, finished + len(page.images)
            progress(finished, max(total, finished))

    def take_in(self, asked: Sightings) -> Agreement:
        return self._call("POST /exchange", Agreement, asked, patience=LONG_PATIENCE)

    def note(self, written: Written) -> Changed:
        return self._call("POST /exchange/written", Changed, written, patience=LONG_PATIENCE)
