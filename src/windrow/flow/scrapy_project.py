"""What a Scrapy project's files say, read without running any of them."""

import ast
import configparser
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

CONFIG_FILE = "scrapy.cfg"
_REDIS_SPIDERS = {"RedisSpider", "RedisCrawlSpider", "RedisMixin"}
_IDLE_SETTING = "MAX_IDLE_TIME_BEFORE_CLOSE"
_COMPUTED = object()  # stands for a value that only running the code would give


@dataclass(frozen=True)
class SpiderClass:
    bases: set[str]  # the names of all, as far as the project's files tell
    attributes: dict[str, Any]


class ScrapyProject:
    def __init__(self, folder: Path) -> None:
        """As Scrapy does, it looks for scrapy.cfg in the folder and in those above it."""
        places = [folder.resolve(), *folder.resolve().parents] if folder.is_dir() else []
        self.root = next((each for each in places if (each / CONFIG_FILE).is_file()), None)

    @cached_property
    def _settings_module(self) -> str:
        config = configparser.ConfigParser(interpolation=None)
        with suppress(configparser.Error):
            text = (self.root / CONFIG_FILE).read_text("utf-8-sig", "replace") if self.root else ""
            config.read_string(text)
            return config.get("settings", "default")
        return ""

    @cached_property
    def settings(self) -> dict[str, Any]:
        return next((_assigned(module.body) for module in self._modules(self._settings_module)), {})

    @property
    def _spider_packages(self) -> list[str]:
        packages = self.settings.get("SPIDER_MODULES")
        return list(map(str, packages)) if isinstance(packages, list | tuple) else []

    def files(self) -> list[Path]:
        """Its code. Other folders beside scrapy.cfg may hold a whole environment, or a million images."""
        if not self.root:
            return []
        packages = {name.partition(".")[0] for name in [self._settings_module, *self._spider_packages]}
        inside = (file for name in packages for file in self._files_of(name))
        return sorted({self.root / CONFIG_FILE, *self.root.glob("*.py"), *inside})

    @cached_property
    def spiders(self) -> dict[str, SpiderClass]:
        """By name, those whose name is written out."""
        modules = [module for package in self._spider_packages for module in self._modules(package)]
        classes = [each for module in modules for each in module.body if isinstance(each, ast.ClassDef)]
        by_name = {each.name: each for each in classes}
        named = ((_assigned(each.body).get("name"), each) for each in classes if each.bases)
        return {name: _inherit(each, by_name) for name, each in named if name and isinstance(name, str)}

    def waits_for_ever(self, spider: str, args: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
        """Whether it is a scrapy-redis spider for which no idle time is set."""
        found = self.spiders.get(spider)
        if not (found and found.bases & _REDIS_SPIDERS):
            return False
        custom = found.attributes.get("custom_settings")
        merged = self.settings | (custom if isinstance(custom, dict) else {}) | dict(settings)
        idle = {**found.attributes, **args}.get("max_idle_time")
        return (merged.get(_IDLE_SETTING, 0) if idle is None else idle) in (0, "0")

    def _files_of(self, name: str) -> list[Path]:
        """The module of that name; for a package, all that are in it."""
        if not self.root or not all(part.isidentifier() for part in name.split(".")):
            return []
        path = self.root.joinpath(*name.split("."))
        return sorted(path.rglob("*.py") if path.is_dir() else path.parent.glob(f"{path.name}.py"))

    def _modules(self, name: str) -> Iterator[ast.Module]:
        for file in self._files_of(name):
            # Scrapy will say what is wrong with a file, if it needs it.
            with suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                tree = ast.parse(file.read_bytes())
                yield tree


def _inherit(declared: ast.ClassDef, classes: Mapping[str, ast.ClassDef]) -> SpiderClass:
    others = {name: each for name, each in classes.items() if each is not declared}
    bases: set[str] = set()
    attributes: dict[str, Any] = {}
    for base in reversed(declared.bases):
        name = ast.unparse(base).rpartition(".")[2]
        above = _inherit(others[name], others) if name in others else SpiderClass(set(), {})
        bases |= {name, *above.bases}
        attributes |= above.attributes
    return SpiderClass(bases, attributes | _assigned(declared.body))


def _assigned(body: list[ast.stmt]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for statement in body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            found |= {each.id: _value(statement.value) for each in targets if isinstance(each, ast.Name)}
    return found


def _value(node: ast.expr) -> Any:
    try:
        if isinstance(node, ast.Dict):
            return {
                key and _value(key): _value(each) for key, each in zip(node.keys, node.values, strict=True)
            }
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _COMPUTED
