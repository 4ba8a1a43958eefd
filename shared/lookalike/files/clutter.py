"""Which files and folders are passed over, and why."""

import re
from posixpath import splitext

from lookalike.files.formats import IMAGE_EXTENSIONS, sniff

NO_IMAGE = "not an image"
SYSTEM_FOLDER = "hidden or system folder"

_SYSTEM_FILE = re.compile(r"\._.*|\.ds_store|(eh)?thumbs\.db|desktop\.ini", re.I | re.S)
_SYSTEM_FOLDER = re.compile(
    r"\..*|@eadir|@recycle|#recycle|[#@]snapshot|\$recycle\.bin|__macosx|lost\+found"
    r"|system volume information|.*\.lrdata",
    re.I | re.S,
)
# ExifTool's backups and drafts, editors' backups, downloads, and the drafts of rsync and digiKam.
_TEMPORARY = re.compile(
    r".*(_original|_exiftool_tmp|~|\.(tmp|part|partial|crdownload))|\..+\.\w+\.\w{6}"
    r"|.*\.digikamtempfile\..*",
    re.I | re.S,
)
# A .thm file is a JPEG by content, but it is a camera's thumbnail of the video beside it.
_SIDECAR = re.compile(r"\.(xmp|aae|thm|pp3|dop)")
_VIDEO = re.compile(r"\.(mp4|m4v|mov|avi|mkv|webm|wmv|mpe?g|m2?ts|3gp|lrv)")
_OTHER_IMAGE = re.compile(r"\.(ps[db]|xcf|svg|eps|jp2|j2k|ico|tga|exr|hdr|p[bgpn]m|pcx|dcm|x3f)")


def is_system_folder(name: str) -> bool:
    return bool(_SYSTEM_FOLDER.fullmatch(name))


def reason_by_name(name: str) -> str | None:
    """For a file's own name. `NO_IMAGE` is only a presumption, which its first bytes can refute."""
    extension = splitext(name)[1].lower()
    if _SYSTEM_FILE.fullmatch(name):
        return "system file"
    if extension in IMAGE_EXTENSIONS and ".digikamtempfile." not in name:
        return None
    if _SIDECAR.fullmatch(extension):
        return "sidecar"
    if _TEMPORARY.fullmatch(name):
        return "temporary or backup file"
    if _VIDEO.fullmatch(extension):
        return "video"
    return "unsupported image format" if _OTHER_IMAGE.fullmatch(extension) else NO_IMAGE


def reason_to_pass_over(path: str, head: bytes = b"") -> str | None:
    """For a path below a chosen folder, and the file's first bytes."""
    *folders, name = path.split("/")
    if any(map(is_system_folder, folders)):
        return SYSTEM_FOLDER
    reason = reason_by_name(name)
    return None if reason == NO_IMAGE and sniff(head) else reason
