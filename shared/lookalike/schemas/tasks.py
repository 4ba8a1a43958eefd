from typing import Literal

from pydantic import Field

from lookalike.schemas.base import Answer, Parameters

TaskKind = Literal[
    "upload",
    "recluster",
    "vocabulary",
    "suggest",
    "duplicates",
    "audit",
    "extract",
    "scan",
    "export",
]
TaskState = Literal["queued", "running", "done", "failed"]


class Accepted(Answer):
    task_id: str


class Item(Answer):
    name: str
    id: str | None
    outcome: Literal["pending", "added", "duplicate", "failed"]
    error: str | None = None
    notes: list[str] = Field(
        default_factory=list,
        description="What was wrong with its sidecars or keywords",
        exclude_if=lambda notes: not notes,
    )


class TaskSummary(Answer):
    id: str
    kind: TaskKind
    collection: str
    created: float
    state: TaskState
    total: int
    finished: int
    failed: int = Field(0, description="Of the finished files")
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state in ("done", "failed")


class Task(TaskSummary):
    items: list[Item]


class TaskFilter(Parameters):
    active: bool = False


class Tasks(Answer):
    tasks: list[TaskSummary]
