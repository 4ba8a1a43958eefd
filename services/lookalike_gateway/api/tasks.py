from lookalike.library.tasks import look_up, progress
from lookalike.schemas.tasks import Task, TaskFilter, Tasks, TaskSummary
from lookalike.storage.collection import Collection
from lookalike_gateway.access import caller
from lookalike_gateway.context import store
from lookalike_gateway.routing import Api

api = Api("tasks")


@api.route("GET /tasks/<task_id>")
def get_task(task_id: str) -> Task:
    """Get a task's progress, and the outcome of each file"""
    task = look_up(store(), task_id)
    caller().require(task.collection)
    return task


@api.route("GET /collections/<collection>/tasks")
def list_tasks(collection: Collection, asked: TaskFilter) -> Tasks:
    """List recent tasks, newest first

    The last 50, or with `active` all those of the last 1,000 that have not ended.
    """
    records = (
        store().tasks.active(collection) if asked.active else store().tasks.recent(collection, 50)
    )
    return Tasks(tasks=[TaskSummary(**dict(progress(task, collection))) for task in records])
