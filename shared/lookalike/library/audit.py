"""The findings of the last audit as they stand now, and fixing or dismissing them.

A fix changes only the image. Its finding then no longer holds, and holds again after an undo.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import get_args

from lookalike.library.presenting import present
from lookalike.library.trash import trashed
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import blind, new_step
from lookalike.records.tagged import PERSON
from lookalike.schemas.audit import (
    Audit,
    AuditFinding,
    Decided,
    Decisions,
    FindingKind,
    FindingPage,
    is_training,
)
from lookalike.schemas.base import Value
from lookalike.storage import audit as stored
from lookalike.storage.audit import StoredAudit, StoredFinding
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.steps import StepRecord, stage_step
from lookalike.storage.write import Write
from lookalike.tags import distinct, tag_key


def blinded(tag: str) -> str:
    return blind(tag_key(tag))


def splits_of(files: Iterable[FileRecord], attribute: str) -> frozenset[str]:
    return frozenset(split for file in files for split in _spelt_splits(file, attribute))


def _spelt_splits(file: FileRecord, attribute: str) -> dict[str, dict[str, Value]]:
    """For each split that a file is in, the attribute that says so in the file's own spelling."""
    return {
        split: {name: one}
        for name, value in file.attributes.items()
        if tag_key(name) == tag_key(attribute)
        for one in (value if isinstance(value, list) else [value])
        if (split := str(one).strip().casefold())
    }


@dataclass(frozen=True)
class _Open:
    """A finding that still holds, with its tags spelled out."""

    stored: StoredFinding
    split: str  # the attribute's name
    record: ImageRecord
    other: ImageRecord | None
    tag: str | None
    likelier: str | None

    @property
    def splits(self) -> list[str]:
        """The one in which a fix leaves the picture comes first."""
        own = splits_of(self.record.present_files, self.split)
        others = splits_of(self.other.present_files, self.split) if self.other else frozenset()
        return sorted(own | others, key=lambda it: (it not in others, is_training(it), it))

    @property
    def holds(self) -> bool:
        if self.stored.other is not None and not self.other:
            return False
        if self.stored.kind == "leak":
            return len(self.splits) > 1
        if self.stored.kind == "missing-tag":
            return bool(self.tag and not self.record.is_settled(self.tag))
        if self.stored.kind == "conflict":
            twin = self.other or self.record
            return bool(self.tag and self.stored.likelier in {*map(blinded, twin.tags)})
        return bool(self.tag or self.stored.kind != "wrong-tag")

    @property
    def fix_in_words(self) -> str:
        if self.stored.kind == "missing-tag":
            return f"Add “{self.tag}”"
        if self.tag:
            return f"Change to “{self.likelier}”" if self.likelier else f"Remove “{self.tag}”"
        if self.stored.kind == "leak":
            return f"Keep only in “{self.splits[0]}”"
        return "Move to the trash"

    def fixed(self, record: ImageRecord, step: str) -> ImageRecord:
        if self.tag and self.stored.kind == "missing-tag":
            return record.tagged([self.tag], PERSON)
        if self.tag:  # rejected, so that the same sheet does not bring it back
            return record.tagged(filter(None, [self.likelier]), PERSON).rejecting([self.tag])
        if self.stored.kind == "leak" and not self.other:
            return record.with_files(lambda file: self._only_in(self.splits[0], file, step))
        return trashed(record, step)

    def _only_in(self, kept: str, file: FileRecord, step: str) -> FileRecord:
        own = _spelt_splits(file, self.split)
        if own.keys() <= {kept} or not file.present:
            return file
        return file.with_attributes(own[kept]) if kept in own else file.but(deleted=step)

    def public(self) -> AuditFinding:
        return AuditFinding(
            kind=self.stored.kind,
            id=self.record.id,
            score=self.stored.score,
            tag=self.tag,
            likelier=self.likelier,
            splits=self.splits if self.stored.kind == "leak" else [],
            fix=self.fix_in_words,
            image=present(self.record),
            other=present(self.other) if self.other else None,
        )


def listing(collection: Collection, page: FindingPage) -> Audit:
    audit = stored.last_audit(collection)
    counts = Counter(dict.fromkeys(get_args(FindingKind), 0))
    wanted, seen = [], set[str]()
    for finding in _open(collection, audit, audit.findings):
        counts[finding.stored.kind] += 1
        if page.kind in (None, finding.stored.kind) and finding.stored.score >= page.min_score:
            fault = finding.stored.name.replace("conflict", "wrong-tag")  # they have one fix
            if fault not in seen and page.offset <= len(seen) < page.offset + page.k:
                wanted.append(finding.public())
            seen.add(fault)
    return Audit(findings=wanted, total=len(seen), counts=counts, audited=audit.ended)


def decide(collection: Collection, asked: Decisions) -> Decided:
    """In one transaction and one step. Findings that no longer hold are passed over."""
    audit, step = stored.last_audit(collection), new_step()
    records = collection.find([it.id for it in asked.findings])
    names = {
        (it.kind, records[it.id].row, it.tag and blinded(it.tag))
        for it in asked.findings
        if it.id in records
    }
    named = [it for it in audit.findings if (it.kind, it.row, it.tag) in names]

    def plan(write: Write) -> Decided:
        collection.watch(write, {row for it in named for row in (it.row, it.other) if row})
        decided = []
        for finding in _open(collection, audit, named):
            current = collection.watch(
                write, filter(None, [finding.stored.row, finding.stored.other])
            )
            if asked.decision == "dismiss":
                stored.stage_dismissal(collection, write, finding.stored)
            elif finding.other and not current[finding.other.row].shown:
                continue  # an earlier fix has taken its copy, and one of the two must stay
            else:
                write.put(finding.fixed(current[finding.record.row], step))
            decided.append(finding)
        before: dict[str, str | None] = {it.stored.name: None for it in decided}
        summary = StepRecord(
            kind=f"audit-{asked.decision}",
            tags=tuple(distinct(it.tag for it in decided if it.tag)[:20]),
            fields={stored.DISMISSED: before} if before and asked.decision == "dismiss" else {},
        )
        stage_step(collection, write, step, summary)
        return Decided(findings=len(decided), step=step if decided else None)

    return collection.transact(plan)


def _open(
    collection: Collection, audit: StoredAudit, findings: Iterable[StoredFinding]
) -> Iterator[_Open]:
    dismissed = stored.dismissed(collection)
    witnesses = collection.records({row for rows in audit.witnesses.values() for row in rows})
    in_use = {blinded(tag): tag for record in witnesses.values() for tag in record.tags}
    for batch in batched((it for it in findings if it.name not in dismissed), BATCH):
        records = collection.records({row for it in batch for row in (it.row, it.other) if row})
        for it in batch:
            if record := records.get(it.row):
                own = in_use if it.kind == "missing-tag" else {blinded(t): t for t in record.tags}
                tag, likelier = own.get(it.tag or ""), in_use.get(it.likelier or "")
                finding = _Open(it, audit.split, record, records.get(it.other or 0), tag, likelier)
                if finding.holds:
                    yield finding
