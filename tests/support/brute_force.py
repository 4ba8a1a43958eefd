"""Random images and filters, and what the manual says that a filter finds, one image at a time.

An image here is a dictionary as the API gives it: `files`, `facts`, `tags` and `added`.
"""

import operator
import re
from collections import Counter

BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
DATES = ["2007-12-31T23:59:59", "2008-01-01T00:00:00", "2008-05-17T14:30:00", "2012-12-31T23:59:59"]
PARTIAL = ["2007", 2008, "2008-05", "2008-05-17", "2008-05-17T14", "2012-12", "2013", DATES[1]]
ATTRIBUTES = {
    "price": [9.9, "9.90", "10", 10, 2, "007", 7, "n/a", -1.5],
    "Colour": ["red", "Red", "rose", "blue", "", "青", True, "TRUE", False],
    "bought": ["2008-05-17", "2008-01-01T00:00:00", "2012-12-31", 2008, "soon"],
}
FACTS = {
    "camera": ["Canon EOS 5D", "Canon G9", "Nikon D90"],
    "country": ["Denmark", "Österreich", "日本"],
    "caption": ["Boats at the quay", "boats"],
    "rating": [-1, 1, 4, 5],
    "latitude": [55.4, -33.9, 0.0],
    "taken": DATES,
}
FOLDERS = ["", "Scans/", "Scans/2008/", "Scans 2/", "2008/", "2008/Scans/"]
TAGS = ["boat", "Places|Denmark", "Places|Denmark|Odense", "People|Rose", "Plants|Rose"]
SORTS = ["taken", "-taken", "name", "-name", "added", "-added"]


def some(chance, values, most):
    return chance.sample(list(values), chance.randint(0, most))


def random_attributes(chance):
    return {
        name: some(chance, values, 3) if chance.random() < 0.3 else chance.choice(values)
        for name, values in some(chance, ATTRIBUTES.items(), 3)
    }


def random_image(chance):
    names = [f"{chance.choice(FOLDERS)}{chance.choice('aBcé')}{at}.jpg" for at in range(3)]
    return {
        "files": [
            {"name": name, "attributes": random_attributes(chance)}
            for name in names[: chance.choice([1, 1, 2, 3])]
        ],
        "facts": {name: chance.choice(values) for name, values in some(chance, FACTS.items(), 6)},
        "tags": some(chance, TAGS, 2),
        "added": chance.randrange(5),
    }


def random_condition(chance, name, nested=False):
    values = PARTIAL if name in ("taken", "bought") else (ATTRIBUTES | FACTS).get(name, [1])
    if name in ("camera", "country"):
        values = [*values, values[0].upper()]
    if (kind := chance.random()) < 0.3:
        return chance.choice(values) if kind < 0.15 else some(chance, values, min(len(values), 3))
    condition = {}
    while not condition:
        for bound in some(chance, BOUNDS, 2):
            condition[bound] = chance.choice([it for it in values if not isinstance(it, bool)])
        if name not in ("rating", "latitude") and chance.random() < 0.3:
            text = str(chance.choice(values))
            condition["prefix"] = text if name == "taken" else text[: chance.randint(0, 5)]
        if chance.random() < 0.2:
            condition["exists"] = chance.random() < 0.6
        if not nested and chance.random() < 0.3:
            condition["not"] = random_condition(chance, name, nested=True)
    return condition


def random_filter(chance):
    def conditions(names):
        return {it: random_condition(chance, it) for it in some(chance, names, 2)}

    fields = {
        "where": conditions([*ATTRIBUTES, *ATTRIBUTES, "absent"]),
        "facts": conditions(FACTS),
        "folder": chance.choice([*FOLDERS, "Scans", "Scan", "/2008"]),
        "tags": some(chance, [*TAGS, "places", "Rose", "denmark"], 2),
        "without_tags": some(chance, [*TAGS, "Places", "rose"], 1),
        "untagged": chance.random() < 0.3,
    }
    return dict(chance.sample(list(fields.items()), chance.choice([1, 1, 2, 2, 3])))


def as_text(value):
    return str(value).lower() if str(value).lower() in ("true", "false") else str(value)


def _number(value):
    return float(value) if re.fullmatch(r"-?\d+(\.\d+)?", str(value)) else None


def _date(value):
    """A date as the text to the second that it stands for."""
    if re.match(r"\d{4}-\d\d-\d\d", str(value)):
        return value if "T" in value else f"{value}T00:00:00"
    return None


def _compared(holds, value, bound):
    if _date(value):
        is_date = re.match(r"\d{4}($|-)", str(bound))
        return bool(is_date) and holds(_date(value)[: len(str(bound))], str(bound))
    if _number(value) is not None or _number(bound) is not None:
        return None not in (_number(value), _number(bound)) and holds(float(value), float(bound))
    return holds(as_text(value), as_text(bound))


def _equal(value, wanted):
    if _date(value):
        return _compared(operator.eq, value, wanted)
    is_padded = "." in str(value) and not isinstance(wanted, str | bool)
    return as_text(value) == as_text(wanted) or (is_padded and _number(value) == wanted)


def meets(values, condition, fold=lambda it: it):
    if not isinstance(condition, dict):
        wanted = condition if isinstance(condition, list) else [condition]
        return any(_equal(fold(value), fold(it)) for value in values for it in wanted)

    def passes(value):
        bounds = [(BOUNDS[name], fold(it)) for name, it in condition.items() if name in BOUNDS]
        starts = as_text(value).startswith(fold(condition.get("prefix", "")))
        return starts and all(_compared(holds, value, bound) for holds, bound in bounds)

    return (
        (not condition.keys() & {*BOUNDS, "prefix"} or any(map(passes, map(fold, values))))
        and condition.get("exists", bool(values)) == bool(values)
        and not ("not" in condition and meets(values, condition["not"], fold))
    )


def values_of(file, name):
    value = {key.lower(): it for key, it in file["attributes"].items()}.get(name.lower(), [])
    return value if isinstance(value, list) else [value]


def _lower(value):
    return value.upper().lower() if isinstance(value, str) and not value[:1].isdigit() else value


def _has_tag(image, wanted):
    paths = [tag.lower() for tag in image["tags"]]
    wanted = wanted.lower()
    return any(wanted in path.split("|") or f"{path}|".startswith(f"{wanted}|") for path in paths)


def passing_files(image, asked):
    """Empty if the image does not pass."""
    facts = {name: [value] for name, value in image["facts"].items()}
    if not (
        all(meets(facts.get(name, []), it, _lower) for name, it in asked.get("facts", {}).items())
        and all(_has_tag(image, tag) for tag in asked.get("tags", ()))
        and not any(_has_tag(image, tag) for tag in asked.get("without_tags", ()))
        and not (asked.get("untagged") and image["tags"])
    ):
        return []
    folder = asked.get("folder", "").strip("/")
    return [
        file
        for file in image["files"]
        if (not folder or file["name"].startswith(f"{folder}/"))
        and all(meets(values_of(file, name), it) for name, it in asked.get("where", {}).items())
    ]


def in_order(images, sort):
    """The keys of `images`, which must be in the order in which they came."""
    keys = {
        "taken": lambda image: image["facts"].get("taken"),
        "name": lambda image: image["files"][0]["name"].lower(),
        "added": lambda image: image["added"],
    }[sort.lstrip("-")]
    step = -1 if sort.startswith("-") else 1
    known = sorted(
        (it for it in images if keys(images[it]) is not None), key=lambda it: keys(images[it])
    )
    return known[::step] + [it for it in images if keys(images[it]) is None][::step]


def counts(images, asked, by):
    """Values are given as text."""

    def of_image(image, files):
        taken = image["facts"].get("taken", "")
        if by in ("year", "month", "day"):
            return {taken[: {"year": 4, "month": 7, "day": 10}[by]]} - {""}
        if by in FACTS:
            return {str(image["facts"][by])} if by in image["facts"] else set()
        if by == "tags":
            paths = [tag.split("|") for tag in image["tags"]]
            return {"|".join(path[: at + 1]) for path in paths for at in range(len(path))}
        if by == "attributes":
            return {name for it in files for name in it["attributes"] if values_of(it, name)}
        if by == "folder":
            depth = len([*filter(None, asked.get("folder", "").split("/"))]) + 1
            paths = [file["name"].split("/") for file in files]
            return {"/".join(path[:depth]) for path in paths if len(path) > depth}
        return {as_text(value) for file in files for value in values_of(file, by)}

    passing = ((image, passing_files(image, asked)) for image in images)
    return Counter(value for image, files in passing if files for value in of_image(image, files))
