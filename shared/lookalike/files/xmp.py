"""Reading keywords from an XMP packet, and adding some without rewriting the rest."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from xml.parsers import expat

from lookalike.errors import BadInput
from lookalike.limits import MAX_TAG_LENGTH, MAX_TAGS_PER_IMAGE
from lookalike.tags import distinct, without

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DC = "http://purl.org/dc/elements/1.1/"
_SUBJECT = f"{_DC} subject"
_LEVEL_SEPARATORS = {
    "http://ns.adobe.com/lightroom/1.0/ hierarchicalSubject": "|",
    "http://www.digikam.org/ns/1.0/ TagsList": "/",
}
_DESCRIPTION = f"{_RDF} Description"
_BOOKKEEPING_ROOTS = ("darktable", "_Digikam_Internal_Tags_")

EMPTY_PACKET = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/">\n<rdf:RDF xmlns:rdf="{_RDF}">\n</rdf:RDF>\n'
    '</x:xmpmeta>\n<?xpacket end="w"?>\n'
).encode()


def usable(keywords: Iterable[str]) -> list[str]:
    """The keywords that can be tags: trimmed, on one line, each once, and within the limits."""
    trimmed = (re.sub(r"[\x00-\x1f\x7f]+", " ", keyword).strip() for keyword in keywords)
    return distinct(tag for tag in trimmed if 0 < len(tag) <= MAX_TAG_LENGTH)[:MAX_TAGS_PER_IMAGE]


def read_keywords(packet: bytes) -> list[str]:
    """The subjects as typed, then every level of each hierarchical subject."""
    outline = _Outline(packet)
    subjects = outline.values[_SUBJECT]
    whole = set(subjects)
    levels = []
    for name, separator in _LEVEL_SEPARATORS.items():
        for path in outline.values[name]:
            # Some programs copy every flat keyword into every list, so "AC/DC" is no hierarchy.
            if path not in whole and path.partition(separator)[0] not in _BOOKKEEPING_ROOTS:
                levels += path.split(separator)
    return usable(subjects + levels)


def add_keywords(packet: bytes, tags: Sequence[str]) -> bytes:
    """The packet with `tags` among its subjects. Bytes are inserted; what was there stays."""
    outline = _Outline(packet)
    had = outline.values[_SUBJECT]
    missing = without(distinct(tags), had)
    if not missing:
        return packet
    if b"\0" in packet[:4]:
        raise BadInput("its XMP is UTF-16, which keywords cannot be added to")
    if outline.list_end is not None:
        start = end = outline.list_end
        text = _items(missing, outline.list_prefix)
    elif outline.subject_span is not None:
        start, end = outline.subject_span
        text = _subject(had + missing)
    elif outline.rdf_end is not None and not had:
        start = end = outline.rdf_end
        about = escape(outline.about)
        text = (
            f' <rdf:Description xmlns:rdf="{_RDF}" rdf:about="{about}">\n'
            f"  {_subject(missing)}\n </rdf:Description>\n"
        )
    else:
        raise BadInput("its XMP has no list that keywords can be added to")
    result = packet[:start] + text.encode(outline.encoding, "xmlcharrefreplace") + packet[end:]
    if without(had + missing, _Outline(result).values[_SUBJECT]):
        raise BadInput("its XMP is laid out in a way that keywords cannot be added to")
    return result


def _items(tags: Sequence[str], prefix: str) -> str:
    return "".join(f" <{prefix}li>{escape(tag, quote=False)}</{prefix}li>\n   " for tag in tags)


def _subject(tags: Sequence[str]) -> str:
    return (
        f'<dc:subject xmlns:dc="{_DC}" xmlns:rdf="{_RDF}">\n'
        f"   <rdf:Bag>\n   {_items(tags, 'rdf:')}</rdf:Bag>\n  </dc:subject>"
    )


@dataclass
class _Element:
    name: str
    prefix: str
    start: int
    text: list[str] = field(default_factory=list)
    has_children: bool = False


class _Outline:
    """One pass over a packet: its keyword lists, and the byte offsets at which to add to them."""

    def __init__(self, packet: bytes) -> None:
        self.values: dict[str, list[str]] = {name: [] for name in (_SUBJECT, *_LEVEL_SEPARATORS)}
        self.encoding = "utf-8"
        self.about = ""
        self.rdf_end: int | None = None
        self.list_end: int | None = None
        self.list_prefix = ""
        self.subject_span: tuple[int, int] | None = None
        self._packet = packet
        self._open: list[_Element] = []
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.namespace_prefixes = True
        parser.XmlDeclHandler = self._declare
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._open[-1].text.append(text)
        try:
            parser.Parse(packet, True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            # Writers leave padding and other litter behind the packet.
            if self.rdf_end is None:
                raise BadInput(f"not valid XMP ({error})") from error

    def _declare(self, version: str, encoding: str | None, standalone: int) -> None:
        self.encoding = encoding or self.encoding

    def _refuse_doctype(self, *declaration: object) -> None:
        raise BadInput("not valid XMP (it has a DOCTYPE)")

    def _start(self, qualified: str, attributes: dict[str, str]) -> None:
        if self._open:
            self._open[-1].has_children = True
        self._open.append(_Element(*_split(qualified), self._parser.CurrentByteIndex))
        if self._is_description(len(self._open) - 1):
            for key, value in attributes.items():
                name = _split(key)[0]
                if name == f"{_RDF} about":
                    self.about = value
                elif name in self.values:
                    self.values[name].append(value.strip())

    def _end(self, qualified: str) -> None:
        element, offset = self._open.pop(), self._parser.CurrentByteIndex
        if element.name == f"{_RDF} RDF":
            self.rdf_end = offset
        # A property is 0 levels above this element if it is plain text, 1 above a list, 2 an item.
        for above, holder in enumerate([element, *self._open[:-3:-1]]):
            if holder.name not in self.values:
                continue
            if not self._is_description(len(self._open) - above - 1):
                continue
            if text := "".join(element.text).strip():
                self.values[holder.name].append(text)
            if holder.name == _SUBJECT and above == 1 and element.has_children:
                self.list_end, self.list_prefix = offset, element.prefix
            elif holder.name == _SUBJECT and above == 0:
                start_tag_end = self._packet.find(b">", element.start)
                if self._packet[start_tag_end - 1 : start_tag_end] != b"/":
                    offset = self._packet.find(b">", offset) + 1
                self.subject_span = element.start, offset

    def _is_description(self, depth: int) -> bool:
        """Whether the open element at `depth` describes the image itself, not a part of it."""
        names = [element.name for element in self._open[max(depth - 1, 0) : depth + 1]]
        return names == [f"{_RDF} RDF", _DESCRIPTION]


def _split(qualified: str) -> tuple[str, str]:
    """Expat's "namespace name prefix" as "namespace name" and "prefix:"."""
    parts = qualified.split(" ")
    return " ".join(parts[:2]), f"{parts[2]}:" if len(parts) == 3 else ""
