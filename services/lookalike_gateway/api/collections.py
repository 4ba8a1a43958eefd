from typing import Annotated

from lookalike.library import collections
from lookalike.library.collections import describe_collection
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
    offered = gateway().settings.descriptors
    return describe_collection(collections.create(store(), body.name, body.descriptors, offered))


@api.route("GET /collections/<collection>")
def get_collection(collection: Collection) -> CollectionInfo:
    """Describe a collection"""
    return describe_collection(collection)


@api.route("PATCH /collections/<collection>")
def set_descriptors(collection: Collection, body: CollectionChange) -> CollectionInfo:
    """Change a collection's descriptors

    New ones are extracted from the originals in the background, and the former ones answer until
    that is done. One that is left out then loses its vectors. The first is the default.
    """
    caller().require_all_collections()
    offered = gateway().settings.descriptors
    return describe_collection(
        collections.set_descriptors(store(), collection, body.descriptors, offered)
    )


@api.route("DELETE /collections/<collection>", 204)
def delete_collection(collection: Collection) -> None:
    """Put a collection in the trash

    Keys that are limited to it stop working. Deleting `default` leaves an empty one.
    """
    caller().require_all_collections()
    collections.delete(store(), collection, gateway().settings.descriptors)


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
