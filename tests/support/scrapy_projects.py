"""Small Scrapy projects, and a shop for them to crawl."""

import json
import subprocess
import sys
import textwrap

from support.sites import Reply

STEP = "- scrapy: {project: project, spider: shop}"


def write_project(folder, spider, parts="", **settings):
    """`spider` is the source of spiders/shop.py, and `parts` that of the module `shop.parts`."""
    root = folder / "project"
    (root / "shop/spiders").mkdir(parents=True, exist_ok=True)
    settings = {"SPIDER_MODULES": ["shop.spiders"], **settings}
    files = {
        "scrapy.cfg": "[settings]\ndefault = shop.settings\n",
        "shop/__init__.py": "",
        "shop/settings.py": "".join(f"{name} = {value!r}\n" for name, value in settings.items()),
        "shop/parts.py": "import scrapy\n" + textwrap.dedent(parts),
        "shop/spiders/__init__.py": "",
        "shop/spiders/shop.py": "import scrapy\nfrom shop.parts import *\n" + textwrap.dedent(spider),
    }
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")
    return root


def scrapy_crawl(root, *arguments):
    """The items that Scrapy's own command gives."""
    command = [sys.executable, "-m", "scrapy", "crawl", "shop", "-O", "own.jsonl", *arguments]
    closed = ["-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0"]
    subprocess.run([*command, *closed], cwd=root, check=True, capture_output=True)
    return read_lines(root / "own.jsonl")


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def in_order(items):
    """Without the nulls of columns that an item lacks."""
    filled = ({name: value for name, value in item.items() if value is not None} for item in items)
    return sorted(filled, key=lambda item: json.dumps(item, sort_keys=True))


def shop(lists, per_list):
    """Routes: /list/N links to its goods and the next list. Each good links to the first list."""

    def page(request):
        kind, number = request.path.strip("/").split("/")
        number = int(number)
        if kind == "good":
            return f'<h1>商品 {number}</h1><a class="next" href="/list/0"></a>'
        if kind == "moved":
            return Reply(status=302, headers={"location": f"/good/{number}"})
        goods = range(number * per_list, (number + 1) * per_list)
        links = "".join(
            f'<a class="good" href="/{"good" if each % 7 else "moved"}/{each}"></a>' for each in goods
        )
        return links + f'<a class="next" href="/list/{number + 1}"></a>' * (number + 1 < lists)

    return {"*": page}


def shop_spider(site):
    return f"""
        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = ["{site.url}/list/0"]

            def parse(self, response):
                yield from response.follow_all(css="a.good", callback=self.good, cb_kwargs={{"list": response.url}})
                yield from response.follow_all(css="a.next")

            def good(self, response, list):
                yield {{"name": response.css("h1::text").get(), "list": list}}
    """
