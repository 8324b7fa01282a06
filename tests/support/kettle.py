"""Kettle files written from short descriptions."""

from itertools import pairwise
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, SubElement, tostring


def _fill(element, content):
    """A list repeats its tag, and "a/b" nests."""
    for path, value in content.items():
        *outer, tag = path.split("/")
        parent = element
        for name in outer:
            parent = SubElement(parent, name) if parent.find(name) is None else parent.find(name)
        for item in value if isinstance(value, list) else [value]:
            child = SubElement(parent, tag)
            if isinstance(item, dict):
                _fill(child, item)
            elif item is not None:
                child.text = "YN"[not item] if isinstance(item, bool) else str(item)
    return element


def step(type, name=None, /, **options):
    """In an option's name, __ stands for /."""
    return {"name": name or type, "type": type, "distribute": False} | {
        key.replace("__", "/"): value for key, value in options.items()
    }


def grid(fields, *rows, name="grid"):
    """`fields` is like "city n:Integer"."""
    listed = [
        dict(zip(("name", "type"), f"{each}:String".split(":"), strict=False)) for each in fields.split()
    ]
    return step("DataGrid", name, fields__field=listed, data__line=[{"item": list(row)} for row in rows])


def names(text):
    return [{"name": name} for name in text.split()]


def connection(url, name="db"):
    if url.startswith("sqlite"):
        return {
            "name": name,
            "type": "SQLITE",
            "access": "Native",
            "database": url.removeprefix("sqlite:///"),
        }
    parts = urlsplit(url)
    login = {"username": parts.username, "password": parts.password}
    place = {"server": parts.hostname, "port": parts.port, "database": parts.path[1:]}
    return {"name": name, "type": parts.scheme.upper(), "access": "Native"} | login | place


def _hops(listed, chains):
    chains = chains or [">".join(each["name"] for each in listed)]
    return [pair for chain in chains for pair in pairwise(chain.split(">"))]


def _save(path, root, content):
    path.write_bytes(tostring(_fill(Element(root), content), encoding="utf-8"))
    return path


def transformation(path, *steps, hops=(), params=(), **more):
    """`hops` are chains such as "a>b>c"; by default the steps in their order. A .hpl file is Hop's."""
    root, tag = ("pipeline", "transform") if path.suffix == ".hpl" else ("transformation", "step")
    content = {
        "info/name": path.stem,
        "info/parameters/parameter": [
            {"name": key, "default_value": value} for key, value in dict(params).items()
        ],
        "order/hop": [
            {"from": source, "to": target, "enabled": True} for source, target in _hops(steps, hops)
        ],
        tag: list(steps),
    }
    return _save(path, root, content | {key.replace("__", "/"): value for key, value in more.items()})


def job(path, *entries, hops=(), **more):
    """A hop to "!name" is taken on failure."""
    entries = [step("SPECIAL", "start", start=True), *entries]
    listed = [
        {
            "from": source.lstrip("!"),
            "to": target.lstrip("!"),
            "enabled": True,
            "evaluation": target[0] != "!",
        }
        for source, target in _hops(entries, hops)
    ]
    return _save(path, "job", {"name": path.stem, "entries/entry": entries, "hops/hop": listed} | more)
