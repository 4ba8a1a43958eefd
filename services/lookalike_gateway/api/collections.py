from typing import Annotated

from lookalike.errors import BadInput
from lookalike.schemas.collections import (
    ClusterPage,
    Clusters,
    CollectionChange,
    CollectionInfo,
    Collections,
    NewCollection,
    Recluster,
)
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway.access import caller
from lookalike_gateway.context import ask, gateway, store
from lookalike_gateway.health import describe_collection
from lookalike_gateway.routing import Api, accepted

api = Api("collections")


@api.route("GET /collections")
def list_collections() -> Collections:
    """List the collections"""
    visible = [it for it in store().collections.all() if caller().may_see(it.name)]
    return Collections(collections=[describe_collection(collection) for collection in visible])


@api.route("POST /collections", 201)
def create_collection(body: NewCollection) -> CollectionInfo:
    """Create a collection"""
    caller().require_all_collections()
    descriptors = _offered(body.descriptors or gateway().settings.descriptors)
    return describe_collection(store().collections.create(body.name, descriptors))


@api.route("GET /collections/<collection>")
def get_collection(collection: Collection) -> CollectionInfo:
    """Describe a collection"""
    return describe_collection(collection)


@api.route("PATCH /collections/<collection>")
def set_descriptors(collection: Collection, body: CollectionChange) -> CollectionInfo:
    """Change a collection's descriptors

    New ones are extracted from the originals in the background. One that is left out loses its
    vectors. The first is the default.
    """
    caller().require_all_collections()
    descriptors = _offered(body.descriptors, also=collection.descriptors)
    changed = store().collections.set_descriptors(collection, descriptors)
    store().submit(changed, "extract")
    return describe_collection(changed)


@api.route("DELETE /collections/<collection>", 204)
def delete_collection(collection: Collection) -> None:
    """Delete a collection and all its images

    Keys that are limited to it are revoked. Deleting `default` leaves an empty one.
    """
    caller().require_all_collections()
    store().keys.revoke_for(collection.name)
    store().collections.delete(collection, gateway().settings.descriptors)


@api.route("POST /collections/<collection>/recluster", 202)
def recluster(collection: Collection, body: Recluster) -> Accepted:
    """Refit the clusters now

    A `k` also holds for the periodic refits that follow, until a refit is asked for without one.
    """
    return accepted(store().submit(collection, "recluster", k=body.k))


@api.route("GET /collections/<collection>/clusters")
def list_clusters(collection: Collection, asked: ClusterPage) -> Annotated[bytes, Clusters]:
    """List the clusters, largest first"""
    return ask("clusters", collection, asked)


def _offered(names: list[str], also: list[str] | None = None) -> list[str]:
    offered = gateway().settings.descriptors
    for name in names:
        if name not in offered + (also or []):
            raise BadInput(f"There is no descriptor {name[:80]!r} here. Use: {', '.join(offered)}.")
    return list(dict.fromkeys(names))
