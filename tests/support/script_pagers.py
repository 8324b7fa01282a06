"""Lists of three pages, each kind with another way of turning them."""

from urllib.parse import parse_qsl

ITEMS = "- extract: {each: li.item, fields: {item: '::text'}, keep: []}"
ALL = [f"记录{page}.{n}" for page in (1, 2, 3) for n in (1, 2)]


def records(page):
    return "".join(f"<li class=item>记录{page}.{n}</li>" for n in (1, 2))


def fields(request, encoding="utf-8"):
    return request.query | dict(parse_qsl(request.body.decode(), keep_blank_values=True, encoding=encoding))


def listing(pager, last="<span>下一页</span>", name="p", pages=3):
    """In `pager`, HERE and NEXT stand for page numbers."""

    def answer(request):
        page = min(int(fields(request).get(name) or 1), pages)
        markup = pager if page < pages or last is None else last
        markup = markup.replace("HERE", str(page)).replace("NEXT", str(page + 1))
        return f"<!doctype html><html><body><ul id=list>{records(page)}</ul>{markup}</body></html>"

    return answer


def read(flows, site, options="next: auto", step="fetch", **more):
    steps = f"- {step}: {{url: '{site.url}/list', {options}}}\n{ITEMS}"
    return flows.run(steps, top="http: {per_host: 4, retries: 1, backoff: 0.01}", **more)


def outcome(result):
    return result.status, [row["item"] for row in result.dicts()]
