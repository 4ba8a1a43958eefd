"""The exiftool command, in the part of another program that reads and edits the owner's files."""

import json
import subprocess
from html import escape

from lookalike.metadata.exiftool import installed


def command():
    return [installed() / "perl", installed() / "exiftool"]


def exiftool(*arguments):
    return subprocess.run([*command(), *arguments], check=True, capture_output=True).stdout


def edit(*arguments):
    exiftool("-m", "-overwrite_original", *arguments)


def tags_of(path, *arguments):
    return json.loads(exiftool("-json", *arguments, path))[0]


def packet(subject=(), hierarchy=(), more=""):
    """An XMP sidecar with these keywords, and `more` properties."""

    def bag(name, items):
        listed = "".join(f"<rdf:li>{escape(item)}</rdf:li>" for item in items)
        return f"<{name}><rdf:Bag>{listed}</rdf:Bag></{name}>" if items else ""

    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/">
{bag("dc:subject", subject)}{bag("lr:hierarchicalSubject", hierarchy)}{more}
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()
