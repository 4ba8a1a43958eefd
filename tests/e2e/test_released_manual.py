"""The examples in the last release's manual, run as written against today's service."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.pictures import jpeg
from tests.support.released import unpack
from tests.support.stack import Stack
from tests.support.watching import write

PAGES = ["README.md", *(f"docs/{it}.md" for it in ("api", "client", "tagging", "evaluate"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.M | re.S)


@pytest.mark.timeout(600)
def test_each_example_still_works(tmp_path):
    unpack(release := tmp_path / "release")
    pictures = {f"{seed}.jpg": jpeg(seed, "blue" if seed % 2 else "red") for seed in range(6)}
    rows = (
        f"{name},{'sea' if n % 2 else 'hill'},{n % 3},TRUE\n" for n, name in enumerate(pictures)
    )
    sheet = f"file,tags,product,in_stock\n{''.join(rows)}".encode()
    write(
        tmp_path,
        {f"{it}/{name}": pictures[name] for it in ("Pictures", "photos") for name in pictures},
    )
    write(tmp_path, dict.fromkeys(["products.csv", "tags.csv", "photos/labels.csv"], sheet))
    write(tmp_path, {"a.jpg": jpeg(10), "b.jpg": jpeg(11), "query.jpg": jpeg(12)})

    with Stack(tmp_path / "data") as stack:
        placeholders = {
            "make run ": ": ",
            ".venv/bin/": "",
            "~": str(tmp_path),
            "http://127.0.0.1:8420": stack.url,
            "curl ": "curl --fail --noproxy '*' ",
            " ID ": f" {hashlib.sha256(pictures['1.jpg']).hexdigest()} ",
            "--min-confidence 0.8": "--min-confidence 0",  # so that there is a step to undo
            " STEP ": " $(lookalike tags steps | cut -d ' ' -f 1) ",
        }
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        for page in PAGES:
            for language, text in BLOCK.findall((release / page).read_text()):
                for placeholder, value in placeholders.items():
                    text = text.replace(placeholder, value)
                command = ["bash", "-exc"] if language == "sh" else [sys.executable, "-c"]
                environment = stack.environment | {"PATH": path}
                subprocess.run([*command, text], cwd=tmp_path, env=environment, check=True)

        default, shop = stack.client.collection(), stack.client.collection("shop")
        tagged = {it.name: it.tags for it in default.export() if it.tags}
        assert (default.info().images, tagged) == (8, {"1.jpg": ["harbour"], "a.jpg": ["harbour"]})
        assert b"harbour" in (tmp_path / "Pictures/1.jpg.xmp").read_bytes()
        assert (shop.info().images, shop.images(tag="linen").total) == (6, 1)
        assert (tmp_path / "report/report.html").exists()
