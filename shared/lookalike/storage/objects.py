"""Originals and thumbnails, in any store that speaks plain S3."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, Literal, cast
from urllib.parse import urlsplit

import certifi
import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error
from minio.helpers import BaseURL

from lookalike.errors import NotFound, Unavailable
from lookalike.settings import Settings
from lookalike.storage.room import Room

Kind = Literal["originals", "thumbnails"]

_CHUNK_BYTES = 256 * 1024
_IN_MEMORY_BYTES = 16 * 1024 * 1024


def object_name(uid: str, kind: Kind, number: int) -> str:
    """Numbered, so that deleting an image cannot hit a later upload of the same bytes."""
    return f"{uid}/{kind}/{number}"


def parse_name(name: str) -> tuple[str, Kind, int] | None:
    """None for an object that is not an image's."""
    found = re.fullmatch(r"([0-9a-f]{16})/(originals|thumbnails)/([1-9][0-9]*)", name)
    return (found[1], cast(Kind, found[2]), int(found[3])) if found else None


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except S3Error as error:
        if error.code == "NoSuchKey":
            raise NotFound("The file is missing from the object store.") from error
        raise Unavailable(f"The object store refuses: {error.code}: {error.message}") from error
    except (MinioException, urllib3.exceptions.HTTPError) as error:
        cause = getattr(error, "reason", None) or error
        raise Unavailable(f"The object store cannot be reached: {cause}") from error


def _client(settings: Settings) -> Minio:
    address, region = urlsplit(settings.required("s3_url")), settings.s3_region
    if address.scheme not in ("http", "https"):
        raise SystemExit("LOOKALIKE_S3_URL must begin with http:// or https://.")
    # Given a region, minio sends Amazon's requests there, whatever the address says.
    if ".amazonaws.com" not in address.netloc:
        region = region or "us-east-1"
    elif region and (named := BaseURL(address.geturl(), None).region) and named != region:
        raise SystemExit(f"LOOKALIKE_S3_URL is in {named}, but LOOKALIKE_S3_REGION is {region}.")
    return Minio(
        address.netloc,
        access_key=settings.required("s3_access_key"),
        secret_key=settings.required("s3_secret_key"),
        secure=address.scheme == "https",
        region=region,
        # As minio's own pool, but larger, and quick to give up on a store that is down.
        http_client=urllib3.PoolManager(
            maxsize=32,
            timeout=urllib3.Timeout(connect=3, read=15),
            ca_certs=os.environ.get("SSL_CERT_FILE") or certifi.where(),
            retries=urllib3.Retry(
                connect=1,
                read=1,
                other=0,
                status=4,
                backoff_factor=0.2,
                status_forcelist=(500, 502, 503, 504),
                raise_on_status=False,
            ),
        ),
    )


class Objects:
    def __init__(self, settings: Settings) -> None:
        self._bucket = settings.s3_bucket
        self._client = _client(settings)
        self._room = Room(settings.stores_folder)

    def create_bucket(self) -> None:
        with _outages():
            if not self._client.bucket_exists(self._bucket):
                self._client.make_bucket(self._bucket)

    def ping(self) -> None:
        with _outages():
            if not self._client.bucket_exists(self._bucket):
                raise Unavailable(f"The object store has no bucket named {self._bucket}.")

    def check_writable(self) -> None:
        """Fails as an upload would when the disk is full."""
        self.put_bytes("probe", b"probe")
        self.remove(["probe"])

    def require_room(self, size: int = 0) -> None:
        self._room.require_for_pictures(size)

    def put(self, name: str, content: BinaryIO, size: int) -> None:
        self.require_room(size)
        with _outages():
            self._client.put_object(self._bucket, name, content, size, num_parallel_uploads=1)

    def put_bytes(self, name: str, content: bytes) -> None:
        self.put(name, io.BytesIO(content), len(content))

    def stream(self, name: str) -> Iterator[bytes]:
        """A missing object or an outage shows at once, not at the first chunk."""
        with _outages():
            response = self._client.get_object(self._bucket, name)

        def chunks() -> Iterator[bytes]:
            with _outages(), closing(response):
                yield from response.stream(_CHUNK_BYTES)

        return chunks()

    def exists(self, name: str) -> bool:
        try:
            with _outages():
                self._client.stat_object(self._bucket, name)
        except NotFound:
            return False
        return True

    def read(self, name: str) -> bytes:
        return b"".join(self.stream(name))

    def open(self, name: str) -> BinaryIO:
        return spooled(self.stream(name))

    def names(self, prefix: str = "") -> Iterator[str]:
        return (name for name, _ in self.stamps(prefix))

    def stamps(self, prefix: str = "") -> Iterator[tuple[str, str]]:
        """Each name, with a text that changes whenever the object is written."""
        with _outages():
            for found in self._client.list_objects(self._bucket, prefix, recursive=True):
                yield str(found.object_name), f"{found.size} {found.etag} {found.last_modified}"

    def remove(self, names: Iterable[str]) -> None:
        with _outages():
            for error in self._client.remove_objects(self._bucket, map(DeleteObject, names)):
                raise Unavailable(f"The object store cannot delete: {error.message}")


def spooled(chunks: Iterable[bytes]) -> BinaryIO:
    """A seekable file that moves from memory to disk when it is large."""
    file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
    try:
        for chunk in chunks:
            file.write(chunk)
        file.seek(0)
    except OSError as error:  # no fault of the file's
        raise Unavailable(f"The folder for temporary files cannot be written: {error}") from error
    return cast(BinaryIO, file)
