"""Failures that a user can act on. Each message names its cause."""


class LookalikeError(Exception):
    """The base of every expected failure; `status` is its HTTP status."""

    status = 500


class BadInput(LookalikeError):
    status = 422


class UnreadableImage(BadInput):
    """The bytes are not a whole image in a supported format."""


class Unauthorized(LookalikeError):
    status = 401


class Forbidden(LookalikeError):
    status = 403


class NotFound(LookalikeError):
    status = 404


class Conflict(LookalikeError):
    status = 409


class TooLarge(LookalikeError):
    status = 413


class TooMany(LookalikeError):
    status = 429


class StillLoading(LookalikeError):
    """Between a searcher and the gateway only: ask again shortly, and let others go first."""

    status = 425


class Withdrawn(LookalikeError):
    """The caller has left, so this status shows only in logs and metrics."""

    status = 408


class Unavailable(LookalikeError):
    """A part of the service is down or busy. The same request can be sent again."""

    status = 503


class NoRoom(Unavailable):
    """A disk is nearly full. Workers wait, and a client is told at once."""

    status = 507


def error_for(status: int, message: str) -> LookalikeError:
    """Rebuild a failure that crossed a process boundary as a status and a message."""
    kinds = {kind.status: kind for kind in LookalikeError.__subclasses__()}
    kinds[NoRoom.status] = NoRoom
    return kinds.get(status, LookalikeError)(message)
