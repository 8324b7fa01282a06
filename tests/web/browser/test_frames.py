from support.browser import needs_browser
from support.script_pagers import ALL, listing, outcome, read

pytestmark = needs_browser

SHADOWS = """<ul><x-item><b slot=name>龙井</b></x-item><x-item><b slot=name>普洱</b></x-item></ul><script>
customElements.define('x-item', class extends HTMLElement { constructor() { super();
  const tree = this.attachShadow({mode: 'closed'});
  tree.innerHTML = '<li><p><slot name=name></slot></p><i></i><button>价格</button></li>';
  tree.querySelector('button').onclick = () => tree.querySelector('i').textContent = 88 } })</script>"""


def test_shadow_trees_are_read_and_clicked(flows, serve):
    site = serve({"/": SHADOWS})
    steps = f"- browse: {{url: '{site.url}', actions: {{click: li button}}}}\n- extract: {{each: x-item li, fields: {{name: p > b, price: i}}, keep: []}}"
    assert flows.rows(steps) == [{"name": "龙井", "price": "88"}, {"name": "普洱", "price": ""}]


def test_frames_within_frames_keep_their_own_links(flows, serve):
    other = serve(
        {
            "/far": "<li><a href=3>丙</a><script src=/late.js></script>",
            "/late.js": "document.write('<li><a href=4>丁</a>')",
        }
    )
    outer = f"<li><a href=1>甲</a></li><iframe src=deep/inner></iframe><iframe src='http://localhost:{other.server_port}/far'></iframe>"
    site = serve(
        {
            "/": "<frameset><frame src=/in/outer></frameset>",
            "/in/outer": outer,
            "/in/deep/inner": "<li><a href=2>乙</a>",
        }
    )
    steps = f"- browse: '{site.url}'\n- extract: {{each: li, fields: {{link: 'a::attr(href)'}}, keep: []}}"
    rows = flows.rows(steps, top=f"http: {{trust: 'localhost:{other.server_port}'}}")
    far = f"http://localhost:{other.server_port}"
    assert [row["link"] for row in rows] == [
        f"{site.url}/in/1",
        f"{site.url}/in/deep/2",
        f"{far}/3",
        f"{far}/4",
    ]


def test_a_pager_inside_a_frame(flows, serve):
    pager = "<button onclick=\"location = '?p=' + NEXT\">下一页</button>"
    site = serve({"/list": "<iframe src=/inner></iframe>", "/inner": listing(pager, last="")})
    assert outcome(read(flows, site, step="browse")) == ("complete", ALL)
