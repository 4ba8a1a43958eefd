"""Setting lists in a sidecar. It may hold years of edits, so every other byte stays as it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from xml.parsers import expat

from lookalike.errors import BadInput
from lookalike.metadata import keywords

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NOTES = "urn:lookalike:keywords/1.0/"
_EMPTY_PACKET = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()
_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


@dataclass(frozen=True)
class _Property:
    namespace: str
    qualified: str
    container: str | None = "Bag"

    @property
    def name(self) -> str:
        return f"{self.namespace} {self.qualified.partition(':')[2]}"

    def element(self, items: Sequence[str]) -> str:
        """It declares its own prefixes, so it can stand anywhere."""
        texts = [escape(item, quote=False) for item in items]
        body = texts[0]
        if self.container:
            listed = "".join(f"     <rdf:li>{text}</rdf:li>\n" for text in texts)
            body = f"\n    <rdf:{self.container}>\n{listed}    </rdf:{self.container}>\n   "
        prefixes = f'xmlns:{self.qualified.partition(":")[0]}="{self.namespace}" xmlns:rdf="{_RDF}"'
        return f"\n   <{self.qualified} {prefixes}>{body}</{self.qualified}>"


_PROPERTIES = {
    keywords.SUBJECT: _Property("http://purl.org/dc/elements/1.1/", "dc:subject"),
    keywords.HIERARCHY: _Property("http://ns.adobe.com/lightroom/1.0/", "lr:hierarchicalSubject"),
    keywords.MEDIA_PRO: _Property(
        "http://ns.iview-multimedia.com/mediapro/1.0/", "mediapro:CatalogSets"
    ),
    keywords.DIGIKAM: _Property("http://www.digikam.org/ns/1.0/", "digiKam:TagsList", "Seq"),
    keywords.MICROSOFT: _Property(
        "http://ns.microsoft.com/photo/1.0/", "MicrosoftPhoto:LastKeywordXMP"
    ),
    keywords.ACDSEE: _Property("http://ns.acdsee.com/iptc/1.0/", "acdsee:categories", None),
    **{name: _Property(_NOTES, name.removeprefix("XMP-")) for name in keywords.NOTES},
}


def with_lists(packet: bytes, lists: Mapping[str, Sequence[str]]) -> bytes:
    """The packet with these lists, by ExifTool's names, in place of its own. An empty one goes."""
    packet = packet.lstrip() or _EMPTY_PACKET
    if b"\0" in packet[:4]:
        raise BadInput("its XMP is UTF-16, which keywords cannot be added to")
    outline = _Outline(packet, {_PROPERTIES[name].name for name in lists})
    text = "".join(_PROPERTIES[name].element(items) for name, items in lists.items() if items)
    start, end, before, after = outline.place
    new = before + text.encode(outline.encoding, "xmlcharrefreplace") + after
    edits = [(start, end, new), *((start, end, b"") for start, end in outline.spans)]
    for start, end, new in sorted(edits, reverse=True):
        packet = packet[:start] + new + packet[end:]
    return packet


class _Outline:
    """Where some properties of the image stand in a packet, and where new ones can go."""

    def __init__(self, packet: bytes, names: set[str]) -> None:
        self.encoding = "utf-8"
        self.spans: list[tuple[int, int]] = []
        self._place: tuple[int, int, bytes, bytes] | None = None
        self._is_whole = False
        self._packet, self._names = packet, names
        self._open: list[tuple[str, int, int]] = []  # name, and the span of the start tag
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.namespace_prefixes = True
        parser.XmlDeclHandler = self._declare
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        try:
            parser.Parse(packet, True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            if not self._is_whole:  # writers leave padding and other litter behind the packet
                raise BadInput(f"not valid XMP ({error})") from error

    @property
    def place(self) -> tuple[int, int, bytes, bytes]:
        """The span to replace, and what to put before and after the new properties."""
        if self._place is None:
            raise BadInput("not valid XMP (it describes nothing)")
        return self._place

    def _declare(self, version: str, encoding: str | None, standalone: int) -> None:
        self.encoding = encoding or self.encoding

    def _refuse_doctype(self, *declaration: object) -> None:
        raise BadInput("not valid XMP (it has a DOCTYPE)")

    def _start(self, qualified: str, attributes: dict[str, str]) -> None:
        tag = self._tag_here()
        self._open.append((_plain(qualified), *tag.span()))
        if not self._is_in_description():
            return
        unwanted = {_prefixed(it) for it in attributes if _plain(it) in self._names}
        found = _ATTRIBUTE.finditer(self._packet, *tag.span())
        self.spans += (it.span() for it in found if it[1] in unwanted)
        if self._place is None and tag[0].endswith(b"/>"):
            self._place = tag.end() - 2, tag.end(), b">", b"\n  </%b>" % _prefixed(qualified)
        self._place = self._place or (tag.end(), tag.end(), b"", b"")

    def _end(self, qualified: str) -> None:
        name, start, end = self._open.pop()
        is_empty = self._packet.startswith(b"/>", end - 2)
        if name in self._names and self._is_in_description():
            start = len(self._packet[:start].rstrip())
            self.spans.append((start, end if is_empty else self._tag_here().end()))
        elif name == f"{_RDF} RDF" and not is_empty:
            self._is_whole = True
            opening = f'\n  <rdf:Description xmlns:rdf="{_RDF}" rdf:about="">'.encode()
            self._place = self._place or (end, end, opening, b"\n  </rdf:Description>")

    def _tag_here(self) -> re.Match[bytes]:
        tag = _TAG.match(self._packet, self._parser.CurrentByteIndex)
        assert tag
        return tag

    def _is_in_description(self) -> bool:
        """Of the image itself, not of a part of it."""
        return [name for name, _, _ in self._open[-2:]] == [f"{_RDF} RDF", f"{_RDF} Description"]


def _plain(qualified: str) -> str:
    """Expat's "namespace name prefix" without the prefix. Windows leaves out a last slash."""
    return " ".join(qualified.split(" ")[:2]).replace("/photo/1.0 ", "/photo/1.0/ ")


def _prefixed(qualified: str) -> bytes:
    return ":".join(reversed(qualified.split(" ")[1:])).encode()
