"""Searching with a key that anyone can read in a page's source.

Nothing passes through here by default. The query is built from the few fields that a visitor may
set, and each result from the few that a visitor may see, so a new field of either stays hidden.
"""

import time
from collections.abc import Callable, Sequence

from lookalike.errors import BadInput, Forbidden, TooMany
from lookalike.library.filtered import passing_files
from lookalike.records.base import blind
from lookalike.schemas.base import Attribute
from lookalike.schemas.filters import Filter
from lookalike.schemas.images import File
from lookalike.schemas.search import Query, Result
from lookalike.schemas.storefront import Storefront, StorefrontQuery, StorefrontResult
from lookalike.storage.broker import Broker
from lookalike.tags import tag_key, without

MINUTE = 60

_COST_OF_REGIONS = 10  # searches, as it runs the model that much more often


def admit(broker: Broker, key_id: str, terms: Storefront, visitor: str, searches: int) -> None:
    """A visitor who is past the limit uses up nothing of the others' share."""
    for name, limit in ((blind(visitor), terms.per_visitor), ("all", terms.per_minute)):
        if broker.tally(f"{key_id}:{name}", min(searches, limit), MINUTE) > limit:
            raise TooMany("There are too many searches. Try again in a minute.")


def cost(asked: StorefrontQuery) -> int:
    return _COST_OF_REGIONS if asked.regions else 1


def query_for(terms: Storefront, asked: StorefrontQuery, has_image: bool) -> Query:
    # The same answer whether or not the collection has such an attribute.
    if unlisted := without(filter(None, [*asked.where, asked.group_by]), terms.attributes):
        raise Forbidden(f"This key does not see an attribute {unlisted[0]!r}.")
    if not (has_image or asked.text or asked.like):
        raise BadInput("A query needs an image, `text`, or the id of an image in `like`.")
    if (asked.crop or asked.regions) and not has_image:  # or they would open a stored original
        raise BadInput("`crop` and `regions` need an image that is sent along.")
    fields = dict(asked) | {"annotate": False, "text_in": []}
    return Query.model_validate(fields, context={"image": has_image})


def shown(
    terms: Storefront,
    asked: StorefrontQuery,
    results: Sequence[Result],
    address_of: Callable[[str], str],
) -> list[StorefrontResult]:
    """Two products may share a picture, and only one of them be in stock."""
    wanted = Filter(where=asked.where)
    return [
        StorefrontResult(
            id=result.id,
            score=result.score,
            thumbnail=address_of(result.id),
            attributes=files[0],
            files=files,
            region=result.region,
        )
        for result in results
        if (files := [_listed(terms, file) for file in passing_files(result.files, wanted)])
    ]


def expiry(terms: Storefront) -> int:
    """It moves in steps, so that a browser meets the same address again and uses its cache."""
    step = max(terms.thumbnail_seconds // 4, 1)
    return (int(time.time()) // step + 1) * step + terms.thumbnail_seconds


def _listed(terms: Storefront, file: File) -> dict[str, Attribute]:
    own = {tag_key(name): value for name, value in file.attributes.items()}
    own |= {"key": file.key} if file.key else {}
    return {name: own[tag_key(name)] for name in terms.attributes if tag_key(name) in own}
