"""Documents for tests: printed by Chromium, as many real ones are, or drawn by hand."""

import shutil

import pytest

STYLE = """
body{font:14px 'Noto Sans CJK SC',sans-serif}table{border-collapse:collapse;margin:1em 0}td,th{padding:4px 10px}
.ruled td,.ruled th{border:1px solid}
.lined td,.lined th{border-bottom:1px solid #999}
.three{border-top:2px solid;border-bottom:2px solid}.three thead{border-bottom:1px solid}
.striped tr:nth-child(even){background:#eee}
.boxed{border-collapse:separate}.boxed,.boxed td,.boxed th{border:1px solid}
.tight td{border:1px solid;padding:0}
.headed thead td{border:1px solid}.headless tbody td{border:1px solid}
.tiled{border-collapse:separate}.tiled tr:nth-child(odd) td{background:#ddd}
.upright{border:1px solid}.upright td,.upright th{border-left:1px solid}.upright thead{border-bottom:1px solid}
"""


def table(rows, style="ruled", repeat=True, more=""):
    """`repeat` puts the header on every page."""
    header, *body = ("<tr>" + "".join(f"<td>{cell or ''}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table class={style} {more}>{f'<thead>{header}</thead>' if repeat else header}{''.join(body)}</table>"


def firms(count):
    trades = ["机械", "长青食品", "电子科技", "西风建材", "人民医药"]
    return [
        ["序号", "企业名称", "统一社会信用代码", "地区", "金额（万元）"],
        *(
            [str(n), f"云州市{trades[n % 5]}有限公司", f"91330100MA2{n:06}X", ["东湖区", "高新区", "青山县"][n % 3], f"{n * 137 % 2000:,}.50"]
            for n in range(1, count + 1)
        ),
    ]  # fmt: skip


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


@pytest.fixture(scope="module")
def printer():
    """A page of Chromium."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=offline) as browser,
    ):
        yield browser.new_page()


@pytest.fixture
def printed(printer):
    def printed(markup, **options):
        printer.set_content(f"<!doctype html><meta charset=utf-8><style>{STYLE}</style>{markup}")
        margin = dict.fromkeys(("top", "right", "bottom", "left"), "15mm")
        return printer.pdf(**{"format": "A4", "margin": margin, "print_background": True, **options})

    return printed
