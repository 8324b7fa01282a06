"""The options of a source that runs a Scrapy spider. The engine has a stage for it, in place of `read`."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from windrow.errors import OptionError
from windrow.installation import require_extra
from windrow.language import Text, tr
from windrow.steps.base import Source
from windrow.steps.options import Columns, Value, option
from windrow.steps.powers import Powers, powers_of
from windrow.steps.runtime import Site


class SpiderSource(Source):
    project: str = option(
        "The folder that has scrapy.cfg.", "项目", "scrapy.cfg 所在的文件夹。", min_length=1
    )
    spider: str = option("The spider's name.", "爬虫", "爬虫的名称（name）。", min_length=1)
    args: dict[str, str] = option(
        "The spider's arguments, as with -a.", "参数", "传给爬虫的参数，相当于 -a。", default={}
    )
    settings: dict[str, Value] = option(
        "Settings over the project's, as with -s.", "设置", "覆盖项目设置的值，相当于 -s。", default={}
    )
    processes: Annotated[int, Field(ge=1, le=256)] | Literal["all"] = option(
        'How many processes crawl; "all" is one for each core. Each has its own spider and pipelines, so '
        "use more only if those keep nothing in memory and write to no common file.",
        "进程数",
        "抓取的进程数，“all”表示每个核心一个。每个进程各有一份爬虫和管道，"
        "因此仅当它们不在内存中保存状态、也不写同一个文件时才可多开。",
        default=1,
    )
    wait: bool | None = option(
        "Whether a scrapy-redis spider waits for more seeds for ever. By default it does, unless the project "
        "sets an idle time.",
        "持续等待",
        "scrapy-redis 爬虫是否一直等待新的起始网址。默认等待，除非项目设置了空闲时间。",
        default=None,
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        # Settings name classes and commands, and a spider may do anything with its arguments.
        given = "".join(f"\n{key}: {options[key]}" for key in ("args", "settings") if options.get(key))
        yield "script", f"cd {options.get('project')}\nscrapy crawl {options.get('spider')}{given}"
        yield from powers_of("path", options.get("project"))

    def at(self, site: Site) -> Self:
        from windrow.flow.scrapy_project import ScrapyProject

        if self.wait is not None:
            return self
        waits = ScrapyProject(site.path(self.project)).waits_for_ever(self.spider, self.args, self.settings)
        return self.model_copy(update={"wait": waits})

    def code_files(self, site: Site) -> list[Path]:
        from windrow.flow.scrapy_project import ScrapyProject

        return ScrapyProject(site.path(self.project)).files()

    def endless(self) -> bool:
        return bool(self.wait)

    def adjustable(self) -> Collection[str]:
        return "processes", "settings"

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        from windrow.flow.scrapy_project import ScrapyProject

        if ScrapyProject(site.path(self.project)).root is None:
            raise OptionError(
                "project",
                tr(
                    f"{self.project} is no Scrapy project: it has no scrapy.cfg.",
                    f"{self.project} 不是 Scrapy 项目：其中没有 scrapy.cfg。",
                ),
            )
        return Columns(open=True)

    def require_runnable(self) -> None:
        require_extra("scrapy", "scrapy", Text("A Scrapy project", "运行 Scrapy 项目"))
