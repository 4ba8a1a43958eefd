"""The state of the service, and what is wrong with it in plain words."""

from collections.abc import Callable
from contextlib import suppress

from flask import request

from lookalike.descriptors import SPECS
from lookalike.errors import Unavailable
from lookalike.library.collections import describe_collection
from lookalike.library.descriptors import on_offer
from lookalike.library.folder_status import outages
from lookalike.schemas.service import Role, Status, Worker
from lookalike.storage import history
from lookalike.storage.requirements import check_durable
from lookalike_gateway.access import Caller
from lookalike_gateway.context import gateway, store

_WITHOUT: dict[Role, str] = {
    "extractor": "No extractor is running, so uploads wait and do not become searchable.",
    "searcher": "No searcher is running, so searches and listings fail.",
    "clusterer": "No clusterer is running, so refits, suggestions and other jobs wait.",
}


def obstacles() -> list[str]:
    """What keeps uploads or searches from being served."""
    return _failures(
        lambda: store().database.check_writable(),
        lambda: store().objects.ping(),
        lambda: _require_worker("extractor"),
        lambda: _require_worker("searcher"),
    )


def status(asking: Caller) -> Status:
    report = Status(
        problems=_failures(lambda: store().database.call("PING")),
        descriptors=gateway().settings.descriptors,
        collections=[],
        queued_images=0,
        queued_jobs=0,
        workers=[],
    )
    if report.problems:  # each further question would wait as long for a Redis that hangs
        return report
    # The trial write is not among the obstacles, which anyone may ask for.
    found = obstacles() + _failures(require_room)
    found = found or _failures(lambda: store().objects.check_writable())
    found += _failures(
        lambda: _require_worker("clusterer"),
        lambda: check_durable(store().database),
        _require_backups,
    )
    report.problems = list(dict.fromkeys(found))
    with suppress(Unavailable):  # it is among the problems
        visible = [it for it in store().collections.all() if asking.may_see(it.name)]
        offered = on_offer(store(), gateway().settings.descriptors)
        report.descriptors = [spec.name for spec in offered]
        report.problems += [
            f"The collection {it.name!r} needs the model {name}. Add it: lookalike descriptors add"
            for it in visible
            for name in it.descriptors
            if name not in (*SPECS, *report.descriptors)
        ]
        report.collections = [describe_collection(collection) for collection in visible]
        report.problems += [outage for collection in visible for outage in outages(collection)]
        report.queued_images, report.queued_jobs = store().extraction.depth(), store().jobs.depth()
        report.workers = _workers({it.name for it in visible})
    return report


def require_room() -> None:
    """For the request's body, which is not read before this."""
    # Twice, as the spool file can be on the same disk.
    store().objects.require_room(2 * (request.content_length or 0))
    if (waiting := store().extraction.backlog()) >= gateway().settings.max_backlog:
        raise Unavailable(f"{waiting} images wait for extraction. Uploads resume as they drain.")


def _workers(visible: set[str]) -> list[Worker]:
    held = {it.id: sorted(it.collections & visible) for it in store().broker.searchers()}
    workers = sorted(store().broker.workers(), key=lambda it: (it.role, it.id))
    return [it.model_copy(update={"collections": held.get(it.id, [])}) for it in workers]


def _require_backups() -> None:
    if failure := history.backup_failure(store().database):
        raise Unavailable(failure)


def _require_worker(role: Role) -> None:
    if not store().broker.workers(role):
        raise Unavailable(_WITHOUT[role])


def _failures(*checks: Callable[[], object]) -> list[str]:
    found: dict[str, None] = {}
    for check in checks:
        try:
            check()
        except Unavailable as error:
            found[str(error)] = None
    return list(found)
