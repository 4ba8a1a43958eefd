"""What files say about their pictures: facts and keywords, read and written through ExifTool."""

from lookalike.metadata.reading import Metadata, read

__all__ = ["Metadata", "read"]
