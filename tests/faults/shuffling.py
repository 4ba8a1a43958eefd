"""Random changes to a watched folder, with a model of what the library must then say."""

import hashlib
import os
import random
from dataclasses import dataclass, field

from tests.support.exiftool import packet
from tests.support.watching import photo


@dataclass(eq=False)
class Picture:
    seed: int
    keywords: frozenset = frozenset()  # in the file
    sidecar: frozenset | None = None
    turns: int = 0
    id: str | None = None  # from when the library first showed it
    given: set = field(default_factory=set)  # the owner's work
    rejected: set = field(default_factory=set)
    attributes: dict = field(default_factory=dict)

    @property
    def content(self):
        return photo(self.seed, *sorted(self.keywords), turns=self.turns)


class Shuffler:
    """Between two scans no picture is both turned and moved, as nothing would then link the two."""

    def __init__(self, root, seed, pictures=8):
        self.root, self.chance = root, random.Random(seed)
        self.present, self.away, self.log = {}, [], []
        self._seeds = iter(range(1_000 * seed, 1_000 * seed + 1_000))
        self._names = (f"{number}" for number in range(10**6))
        self._turned, self._moved = set(), set()
        self._unmounted = None
        root.mkdir(parents=True)
        for _ in range(pictures):
            self.add()

    def change(self, count):
        self._turned, self._moved = set(), set()
        if self._unmounted:
            self._mount()
        actions = [self.add, self.keyword, self.sidecar, self.turn, self.touch, self.overwrite]
        actions += [self.move, self.move_folder, self.swap, self.delete, self.bring_back]
        for action in self.chance.choices(actions, k=count):
            self.log.append((action.__name__, action()))
        self.log.append(("scan", None))

    def unmount(self):
        """The root, or one of its subfolders. What is left is the bare mount point, or nothing."""
        folders = sorted({name.split("/")[0] for name in self.present if "/" in name})
        point = self.root / self.chance.choice(["", *folders])
        point.rename(hidden := self.root.with_name("unmounted"))
        if point != self.root or self.chance.random() < 0.5:
            point.mkdir()
        self._unmounted = point, hidden
        self.log.append(("unmount", point.name))

    def add(self):
        return self._put(self._free_name(), Picture(next(self._seeds), self._some_keywords()))

    def keyword(self):
        name = self._any()
        self.present[name].keywords = self._some_keywords()
        before = (self.root / name).stat()
        self._put(name, self.present[name])
        if self.chance.random() < 0.5:  # as ExifTool's -P does
            os.utime(self.root / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        return name

    def sidecar(self):
        name = self._any()
        self.present[name].sidecar = self.chance.choice([None, self._some_keywords()])
        self._put_sidecar(name)
        return name

    def turn(self):
        name = self._any()
        if (picture := self.present[name]) not in self._moved:
            picture.turns = (picture.turns + 1) % 4
            self._turned.add(picture)
            return self._put(name, picture)
        return None

    def touch(self):
        (self.root / (name := self._any())).touch()
        return name

    def overwrite(self):
        if name := self._movable():
            self.away.append(self.present[name])
            return self._put(name, Picture(next(self._seeds)))
        return None

    def move(self):
        if name := self._movable():
            return name, self._rename(name, self._free_name())
        return None

    def move_folder(self):
        old, new = self._any().rpartition("/")[0], f"folder {next(self._names)}"
        inside = {name: it for name, it in self.present.items() if name.startswith(f"{old}/")}
        if old and self._turned.isdisjoint(inside.values()):
            self._moved.update(inside.values())
            (self.root / old).rename(self.root / new)
            for name in inside:
                self.present[new + name.removeprefix(old)] = self.present.pop(name)
            return old, new
        return None

    def swap(self):
        first, second = self._movable(), self._movable()
        if first and second and first != second:
            for old, new in ((first, "aside"), (second, first), ("aside", second)):
                self._rename(old, new)
            return first, second
        return None

    def delete(self):
        if len(self.present) > 4 and (name := self._movable()):
            self.away.append(self.present.pop(name))
            (self.root / name).unlink()
            (self.root / f"{name}.xmp").unlink(missing_ok=True)
            return name
        return None

    def bring_back(self):
        if self.away:
            self._moved.add(picture := self.away.pop(self.chance.randrange(len(self.away))))
            return self._put(self._free_name(), picture)
        return None

    def curate(self, edit):
        """The owner's work on one picture. `edit(id, **fields)` makes it in the library."""
        picture, mark = self.present[self._any()], next(self._names)
        picture.given.add(f"tag {mark}")
        picture.rejected.add(f"wrong {mark}")
        picture.attributes["mark"] = mark
        fields = {"add_tags": [f"tag {mark}"], "reject_tags": [f"wrong {mark}"]}
        edit(picture.id, **fields, set_attributes={"mark": mark})

    def differences(self, images):
        """Between the library's images and the folder."""
        shown = {file.name: (image, file) for image in images for file in image.files}
        if (names := sorted(it for image in images for it in image.names)) != sorted(self.present):
            return [f"names: {sorted(set(names) ^ set(self.present))} of {len(names)}"]
        found = []
        for name, picture in self.present.items():
            image, file = shown[name]
            picture.id = picture.id or image.id
            sha256 = hashlib.sha256(picture.content).hexdigest()
            tags = picture.given | picture.keywords | (picture.sidecar or set())
            size = (144, 192) if picture.turns % 2 else (192, 144)
            wanted = (picture.id, sha256, tags, picture.rejected, picture.attributes, size, True)
            has = (image.id, file.sha256, set(image.tags), set(image.rejected_tags))
            has += (file.attributes, (image.width, image.height), image.ready)
            if has != wanted:
                found.append(f"{name}: {has} is not {wanted}")
        return found

    def _mount(self):
        point, hidden = self._unmounted
        hidden.rename(point)
        self._unmounted = None

    def _any(self):
        return self.chance.choice(sorted(self.present))

    def _movable(self):
        if self.present[name := self._any()] in self._turned:
            return None
        self._moved.add(self.present[name])
        return name

    def _free_name(self):
        folders = ["", "été/", *{name[: name.rfind("/") + 1] for name in self.present}]
        folder = self.chance.choice(sorted(folders)) + self.chance.choice(["", "", "deeper/"])
        return f"{folder}IMG {next(self._names)}.jpg"

    def _some_keywords(self):
        return frozenset(
            self.chance.sample(["sea", "hill", "boat", "dog"], self.chance.randrange(3))
        )

    def _put(self, name, picture):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(picture.content)
        self.present[name] = picture
        self._put_sidecar(name)
        return name

    def _put_sidecar(self, name):
        path, keywords = self.root / f"{name}.xmp", self.present[name].sidecar
        path.unlink(missing_ok=True) if keywords is None else path.write_bytes(packet(keywords))

    def _rename(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        self.present[new] = self.present.pop(old)
        for ending in ("", ".xmp") if self.present[new].sidecar is not None else ("",):
            (self.root / f"{old}{ending}").rename(self.root / f"{new}{ending}")
        return new
