import shutil
from tempfile import TemporaryFile

from flask import request

from lookalike.descriptors.own.layout import MAX_BYTES
from lookalike.errors import TooLarge, Unavailable
from lookalike.library import descriptors
from lookalike.schemas.descriptors import DescriptorInfo, DescriptorList
from lookalike.storage.room import Room
from lookalike_gateway.context import gateway, store
from lookalike_gateway.openapi import FILE
from lookalike_gateway.routing import Api

api = Api("descriptors")


@api.route("GET /descriptors")
def list_descriptors() -> DescriptorList:
    """List the descriptors on offer"""
    offered = descriptors.on_offer(store(), gateway().settings.descriptors)
    return DescriptorList(descriptors=[descriptors.describe(spec) for spec in offered])


@api.route("PUT /descriptors/<name>", access="owner", takes={"application/zip": {"schema": FILE}})
def add_model(name: str) -> DescriptorInfo:
    """Add your own ONNX model, as a ZIP archive of its folder

    It is tried on a known picture first. Under a known name it is a new version, to which the
    collections that use it change over.
    """
    descriptors.check_name(name)
    request.max_content_length = MAX_BYTES
    if (request.content_length or 0) > MAX_BYTES:
        raise TooLarge(f"A model may take {MAX_BYTES >> 30} GB at most.")
    # As it came, unpacked, packed again and stored, which may all be on the stores' disk.
    Room(gateway().settings.stores_folder).require_for_pictures(4 * (request.content_length or 0))
    try:
        with TemporaryFile() as archive:
            shutil.copyfileobj(request.stream, archive)
            return descriptors.describe(descriptors.add(store(), name, archive))
    except OSError as error:
        raise Unavailable(f"The gateway cannot hold the model: {error}") from error


@api.route("DELETE /descriptors/<name>", 204, access="owner")
def remove_model(name: str) -> None:
    """Remove a model that no collection uses"""
    descriptors.remove(store(), name)
