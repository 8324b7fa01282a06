"""Lists that a script draws from the JSON API. Without a browser, these pages are empty."""

from windrow.practice.pages import Reply, Request, Route, page

_DRAW = """
const list = document.querySelector('.list'), button = document.querySelector('button');
const ask = async (url, options) => (await fetch(url, options)).json();
const draw = items => list.insertAdjacentHTML('beforeend', items.map(each =>
  `<div class="item"><b class="name">${each.name}</b><span class="price">${each.price}</span></div>`
).join(''));
"""
_SEARCH = """
async function search() {
  const words = encodeURIComponent(document.querySelector('input').value);
  const {items} = await ask(`/api/products?q=${words}&page=1&size=20`);
  list.replaceChildren();
  draw(items);
}
button.onclick = search;
setTimeout(search, 200);
"""
_MORE = """
async function more() {
  button.disabled = true;
  const {items, total} = await ask(`/api/products/slice?offset=${list.children.length}&limit=10`);
  draw(items);
  button.disabled = false;
  if (list.children.length >= total) button.remove();
}
button.onclick = more;
more();
"""
_SCROLL = """
let cursor = '', busy = false;
async function more() {
  if (busy || cursor === null || innerHeight + scrollY < document.body.scrollHeight - 50) return;
  busy = true;
  const reply = await ask(`/api/products/stream?cursor=${cursor}`);
  draw(reply.items);
  [cursor, busy] = [reply.next_cursor, false];
  more();
}
onscroll = more;
more();
"""
_PAGES = """
let number = 0;
async function turn() {
  const {data} = await ask('/api/products/search', {method: 'POST',
    headers: {'content-type': 'application/json'}, body: JSON.stringify({pageNo: ++number, pageSize: 10})});
  list.replaceChildren();
  draw(data.list);
  button.disabled = number * 10 >= data.total;
}
button.onclick = turn;
turn();
"""
_LIST = '<div class="list"></div>'
_KINDS = {
    "search": (
        "脚本生成的列表 · drawn by a script",
        f'<input name="q"><button>搜索</button>{_LIST}',
        _SEARCH,
    ),
    "more": ("加载更多 · load more", f'{_LIST}<button class="more">加载更多</button>', _MORE),
    "scroll": ("无限滚动 · infinite scroll", _LIST, _SCROLL),
    "pages": ("脚本翻页 · paged by a script", f'{_LIST}<button class="next">下一页</button>', _PAGES),
}


def _shop(request: Request, kind: str) -> Reply:
    title, content, script = _KINDS[kind]
    return page(title, f"{content}<script>{_DRAW}{script}</script>")


ENTRANCES = [(f"/shop/{kind}", title) for kind, (title, _, _) in _KINDS.items()]
ROUTES: list[Route] = [(f"/shop/({'|'.join(_KINDS)})", _shop)]
