"""A spider's process: what `scrapy crawl` does, with our add-on. It ends when its coordinator does."""

import gc
import os
import sys
import traceback
from pathlib import Path
from typing import TextIO

from windrow.engine.spiders.inside.line import Line
from windrow.engine.spiders.messages import Crash, Launch
from windrow.engine.workers import wire
from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr

# Most objects of a request are gone before so many are new. More would keep too many dead responses.
_COLLECT_AFTER = 10_000


def main() -> None:
    line = Line(*wire.take_pipes())
    launch = line.next_order()
    assert isinstance(launch, Launch)
    sys.stdout, sys.stderr = (_as_log(descriptor, launch.log) for descriptor in (1, 2))
    try:
        _crawl(line, launch)
    except BaseException as error:
        from windrow.engine.spiders.inside.causes import describe

        traceback.print_exc()
        line.send(Crash(describe(error)))


def _as_log(descriptor: int, path: str) -> TextIO:
    """A new stream, since on Windows the old one may be able to write only to a console."""
    with Path(path).open("ab") as log:
        os.dup2(log.fileno(), descriptor)
    return os.fdopen(descriptor, "w", 1, "utf-8", "backslashreplace", closefd=False)


def _crawl(line: Line, launch: Launch) -> None:
    os.chdir(launch.project)
    sys.dont_write_bytecode |= launch.looking
    sys.argv = ["scrapy", "crawl", launch.spider]
    # Those of the shell that started Windrow would put another project's settings in place of this one's.
    os.environ.pop("SCRAPY_SETTINGS_MODULE", None)
    gc.disable()  # imports make no garbage
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.utils.conf import closest_scrapy_cfg
    from scrapy.utils.project import get_project_settings

    from windrow.engine.spiders.inside import addon
    from windrow.engine.spiders.inside.session import Session

    # Scrapy would put it last, where one of Windrow's dependencies may have the project's name.
    sys.path.insert(0, str(Path(closest_scrapy_cfg()).parent))
    settings = get_project_settings()
    settings.setdict(launch.settings, "cmdline")
    addon.install(settings)
    process = AsyncCrawlerProcess(settings)
    if launch.spider not in (names := process.spider_loader.list()):
        message = tr(f'The project has no spider "{launch.spider}".', f"项目中没有爬虫“{launch.spider}”。")
        known = tr(f" It has: {', '.join(sorted(names))}.", f"现有：{'、'.join(sorted(names))}。")
        raise WindrowError(message + (did_you_mean(launch.spider, names) or known * bool(names)))
    crawler = process.create_crawler(launch.spider)
    Session.current = Session(line, launch, crawler)
    gc.freeze()
    gc.set_threshold(_COLLECT_AFTER)
    gc.enable()
    crawling = process.crawl(crawler, **launch.args)
    process.start(install_signal_handlers=False)
    crawling.result()
