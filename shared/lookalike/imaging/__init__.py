"""The one place where bytes become pixels: upright sRGB, and thumbnails."""

from lookalike.imaging.picture import Picture, decode, preview, thumbnail

__all__ = ["Picture", "decode", "preview", "thumbnail"]
