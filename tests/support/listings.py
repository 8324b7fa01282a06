"""Generated listings: each kind of pager, of count and of fault."""

import json
import random
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from support.sites import Raw, Reply

MARKUP_PAGERS = ("link", "auto", "number", "offset", "postback")
JSON_PAGERS = ("json number", "json offset", "json cursor")
EXACT_COUNTS = ("total", "results", "range")
PAGE_COUNTS = ("pages", "page of", "last link")
# After these the list looks just like one that is shorter, so only a count can tell.
WELL_FORMED = ("empty", "capped", "short page", "shuffled")
FAULTS = (*WELL_FORMED, "error", "outage", "notice", "captcha", "redirect", "cut off", "repeat", "404", "500")
CAPTCHA = "<h1>One more step</h1><p>Type the letters in the picture.</p><form><img><input name=code></form>"


def layout(body, title="Notices"):
    menu = "".join(f'<li><a href="/menu/{n}">Section {n}</a></li>' for n in range(8))
    friends = " ".join(f'<a href="/friend/{n}">The office of district {n}</a>' for n in range(40))
    return (
        f"<html><head><title>{title}</title></head><body><div class=top><ul class=nav>{menu}</ul>"
        f"<input name=q></div><main>{body}</main><footer>{friends}</footer></body></html>"
    )


def records(ids):
    items = (f'<li class=item><a href="/item/{n}">Tender {n}</a><span>2024-03-01</span></li>' for n in ids)
    return f"<ul class=list>{''.join(items)}</ul>"


@dataclass
class Listing:
    pager: str = "link"
    total: int = 47
    size: int = 10
    count: str | None = None
    ending: str = "empty"  # what lies past the last page: also "404", "words", "repeat" or "first"
    quirks: set = field(default_factory=set)  # of a healthy site
    fault: str | None = None
    at: int = 3  # the page that the fault strikes
    lasting: bool = True  # it strikes the later pages too
    broken: bool = False
    added: int = 0

    @classmethod
    def drawn(cls, seed):
        draw = random.Random(seed)
        pager, size = draw.choice(MARKUP_PAGERS + JSON_PAGERS), draw.choice([5, 10, 12])
        pages = draw.randint(1, 7)
        counts = ("total", "pages") if pager in JSON_PAGERS else (*EXACT_COUNTS, *PAGE_COUNTS, "rough")
        listing = cls(
            pager,
            pages * size - draw.choice([0, draw.randrange(size)]),
            size,
            draw.choice([None, None, *counts]),
            draw.choice(["empty", "404", "words", "repeat", "first"]),
            {
                each
                for each in ("pinned", "clock", "other numbers", "grows", "endless")
                if draw.random() < 0.25
            },
        )
        if pages > 2 and draw.random() < 0.8:
            listing.fault, listing.at = draw.choice(FAULTS), draw.randint(2, pages - 1)
            listing.lasting = draw.random() < 0.5
        return listing

    @property
    def pages(self):
        return -(-(self.total + self.added) // self.size)

    @property
    def leaves_evidence(self):
        """Whether the site, or its last run, shows in any way that the fault has cost records."""
        hidden_by_growth = "grows" in self.quirks and self.fault in ("short page", "shuffled")
        if self.fault not in WELL_FORMED or (self.count in EXACT_COUNTS and not hidden_by_growth):
            return True
        return self.count in PAGE_COUNTS and self.fault in ("empty", "capped")

    def steps(self, url):
        offset = f"paging: {{start: 0, step: {self.size}}}"
        fetch = {
            "link": "url: '{url}', next: a.next",
            "auto": "url: '{url}', next: auto",
            "postback": "url: '{url}', next: auto",
            "number": "url: '{url}?page={page}', paging: true",
            "offset": f"url: '{{url}}?from={{page}}', {offset}",
            "cursor": "url: '{url}?page={page}', paging: {cursor: $.next}",
        }[self.pager.removeprefix("json ")]
        extract = "each: li.item, fields: {id: 'a::attr(href)'}"
        if self.pager in JSON_PAGERS:
            extract = "each: $.data.list, fields: {id: $.id}"
        return f"- urls: {url}/list\n- fetch: {{{fetch}}}\n- extract: {{{extract}, keep: []}}"

    def missing_from(self, result):
        found = {int(row["id"].rpartition("/")[2]) for row in result.dicts()}
        return set(range(1, self.total + 1)) - found

    def __call__(self, request):
        asked = request.query | dict(parse_qsl(request.body.decode()))
        number = int(
            asked.get("page") or asked.get("__EVENTARGUMENT") or int(asked.get("from", 0)) // self.size + 1
        )
        self.added = 2 if "grows" in self.quirks and number > 1 else 0
        struck = self.broken and self.fault and (number == self.at or (self.lasting and number > self.at))
        if struck or (self.broken and self.fault == "capped" and number > self.at):
            return self._faulty(number)
        if number <= self.pages:
            return self._page(number)
        return {
            "empty": lambda: self._page(number, []),
            "404": lambda: Reply("", 404),
            "words": lambda: self._either("<p>No more results.</p>", {"code": 1, "msg": "没有更多数据"}),
            "repeat": lambda: self._page(self.pages),
            "first": lambda: self._page(1),
        }[self.ending]()

    def _faulty(self, number):
        whole = self._page(number)
        return {
            "empty": lambda: self._page(number, [], last=True),
            "capped": lambda: self._page(number, None if number == self.at else [], last=True),
            "short page": lambda: self._page(number, self._ids(number)[:-2]),
            "shuffled": lambda: self._page(number, [*self._ids(number)[1:], self._ids(number - 1)[1]]),
            "error": lambda: json.dumps({"ret": "B204", "info": "Kontingent verbraucht"}),
            "outage": lambda: "<h1>Wir sind gleich zurück</h1>",
            "notice": lambda: layout("<h1>Wir sind gleich zurück</h1>"),
            "captcha": lambda: layout(CAPTCHA),
            "redirect": lambda: Reply("", 302, {"location": "/list"}),
            "cut off": lambda: Raw(
                f"HTTP/1.1 200 OK\r\n\r\n{whole[: whole.find('item/') + 99]}"[: len(whole)].encode()
            ),
            "repeat": lambda: self._page(1),
            "404": lambda: Reply("", 404),
            "500": lambda: Reply("", 500),
        }[self.fault]()

    def _ids(self, number):
        ids = [*range(1000, 1000 + self.added), *range(1, self.total + 1)]
        return ids[(number - 1) * self.size : number * self.size]

    def _either(self, body, answer):
        return json.dumps(answer) if self.pager in JSON_PAGERS else layout(body)

    def _page(self, number, ids=None, last=False):
        ids, total = self._ids(number) if ids is None else ids, self.total + self.added
        shown = [999, *ids] if "pinned" in self.quirks and ids else ids
        # A link on the last page too, where what lies past it is still the list.
        endless = "endless" in self.quirks and self.ending == "repeat" and self.pager != "postback"
        more = not last and (number < self.pages or endless)
        answer = {
            "code": 0,
            "data": {"list": [{"id": n} for n in shown]},
            "next": str(number + 1) if more else None,
        }
        answer["data"] |= {"total": {"total": total}, "pages": {"totalPages": self.pages}}.get(self.count, {})
        first = (number - 1) * self.size + 1
        count = {
            "total": f"共 {total} 条记录",
            "results": f"<b>{total}</b> results",
            "range": f"Showing {first}–{min(total, first + self.size - 1)} of {total}",
            "pages": f"第{number}/{self.pages}页",
            "page of": f"Page {number} of {self.pages}",
            "last link": f'<a href="?page=2">2</a> <a href="?page={self.pages}">尾页</a>' * (self.pages > 2),
            "rough": f"About {round(total * 1.15)} results",
        }.get(self.count, "")
        link = f'<a class=next href="?page={number + 1}">下一页</a>'
        if self.pager == "postback":
            link = f"""<a href="javascript:__doPostBack('pager','{number + 1}')">下一页</a>"""
        body = f"{records(shown)}<div class=pages>{link * more} {count}</div>"
        if "clock" in self.quirks:
            body, answer["took"] = f"<i>{time.time()}</i>{body}", time.time()
        if "other numbers" in self.quirks:
            body = f"<p>本站共收录 18,204 条信息</p>{body}<aside>共 356 条 Page 1 of 90</aside>"
            answer["stats"] = {"total": 18204}
        return self._either(_in_a_form(body) if self.pager == "postback" else body, answer)


def _in_a_form(body):
    script = "function __doPostBack(t,a){var f=document.forms[0];f.__EVENTARGUMENT.value=a;f.submit()}"
    hidden = "".join(f"<input type=hidden name={name}>" for name in ("__EVENTTARGET", "__EVENTARGUMENT"))
    return f'<form method=post action="list">{hidden}<script>{script}</script>{body}</form>'
