"""HTTP to the gateway: finding it, turning problems into exceptions, and trying again."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2

from lookalike.errors import BadInput, LookalikeError, NoRoom, Unauthorized, Unavailable, error_for
from lookalike.local_stack import running_settings
from lookalike.schemas.base import Answer, Body, Problem
from lookalike.schemas.tasks import Task
from lookalike.settings import Settings

LONG_PATIENCE = 600
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def segment(text: str) -> str:
    """Text as one segment of a path. Dots are escaped too, or `..` would lead elsewhere."""
    return quote(text, safe="").replace(".", "%2E")


def locate(url: str | None, api_key: str | None) -> tuple[str, str]:
    """The arguments, else the environment, else the local stack."""
    settings = Settings()
    url = url or settings.url
    api_key = api_key or (settings.required("api_key") if settings.api_key else None)
    local = None if url and api_key else running_settings(settings)
    if not url:
        if not local:
            raise Unavailable(
                f"No stack is running in {settings.data}. "
                "Start one with `lookalike up`, or set LOOKALIKE_URL."
            )
        url = local.required("url")
    if not url.startswith(("http://", "https://")):
        raise BadInput(f"The address {url!r} must begin with http:// or https://.")
    if not api_key:
        # The local stack's key goes to no other address.
        address = urlsplit(url)
        if (
            not local
            or address.hostname not in _LOOPBACK
            or address.port != urlsplit(local.required("url")).port
        ):
            raise Unauthorized(f"Set LOOKALIKE_API_KEY to a key for {url}.")
        api_key = local.required("api_key")
    return url.rstrip("/"), api_key


class Transport:
    def __init__(self, url: str, api_key: str, patience: float) -> None:
        self.url = url
        self._patience = patience
        self._http = httpx2.Client(
            base_url=f"{url}/api/v1",
            headers={"Authorization": f"Bearer {api_key}"},
            timeout=httpx2.Timeout(300, connect=5),
            trust_env=urlsplit(url).hostname not in _LOOPBACK,  # no proxy gets a local key
        )

    def call[A: Answer](
        self, line: str, answer: type[A], sent: Body | None = None, **options: Any
    ) -> A:
        """`line` is a method and a path. `sent` is the query string of a GET, or else the body."""
        method, path = line.split(" ", 1)
        if sent:
            place = "params" if method == "GET" else "json"
            options[place] = sent.model_dump(mode="json", exclude_defaults=True)
        return answer.model_validate_json(self.request(method, path, **options))

    def wait(self, task_id: str, progress: Callable[[Task], None]) -> Task:
        pause = 0.01
        while True:
            task = self.call(f"GET /tasks/{segment(task_id)}", Task, patience=LONG_PATIENCE)
            progress(task)
            if task.state == "failed":
                raise LookalikeError(task.error)
            if task.state == "done":
                return task
            time.sleep(pause := min(1.5 * pause, 0.25))

    def request(
        self, method: str, path: str, *, repeatable: bool = True, patience: float = 0, **parts: Any
    ) -> bytes:
        """A request that is not `repeatable` is sent again only if it cannot have arrived."""
        deadline = time.monotonic() + max(patience, self._patience)
        while True:
            try:
                with self.stream(method, path, **parts) as response:
                    return response.read()
            except NoRoom:
                raise
            except Unavailable as error:
                unsent = isinstance(error.__cause__, httpx2.ConnectError)
                if not (repeatable or unsent) or time.monotonic() + 1 > deadline:
                    raise
            time.sleep(1)

    @contextmanager
    def stream(self, method: str, path: str, **parts: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, **parts) as response:
                if not response.is_success:
                    raise _error(response)
                yield response
        except httpx2.TransportError as error:
            raise Unavailable(f"Lookalike does not answer at {self.url}: {error}") from error

    def close(self) -> None:
        self._http.close()


def _error(response: httpx2.Response) -> LookalikeError:
    status = response.status_code
    if response.headers.get("Content-Type") == "application/problem+json":
        return error_for(status, Problem.model_validate_json(response.read()).detail)
    # A proxy's own page: 502 and 504 mean that the gateway behind it is down.
    return error_for(503 if status in (502, 504) else status, f"{response.url} answered {status}.")
