"""The link that signs the owner in. It expires, and does not hold the key."""

from itsdangerous import BadData, URLSafeTimedSerializer

from lookalike.errors import Unauthorized

_VALID_SECONDS = 24 * 3_600


def sign_in_link(url: str, owner_key: str) -> str:
    return f"{url.rstrip('/')}/sign-in?token={_serializer(owner_key).dumps(1)}"


def check_token(owner_key: str, token: str) -> None:
    try:
        _serializer(owner_key).loads(token, max_age=_VALID_SECONDS)
    except BadData as error:
        raise Unauthorized(
            "This link has expired or is for another service. `lookalike link` prints a new one."
        ) from error


def _serializer(owner_key: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(owner_key, salt="sign-in link")
