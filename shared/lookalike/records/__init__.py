"""What is stored about images, files and folders, and every way in which that changes.

These are plain values. `storage` keeps them, and `library` decides when they change.
"""

from lookalike.records.file import FileRecord, Place
from lookalike.records.folder import FolderRecord
from lookalike.records.image import ImageRecord
from lookalike.records.tagged import Origin

__all__ = ["FileRecord", "FolderRecord", "ImageRecord", "Origin", "Place"]
