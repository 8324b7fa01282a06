"""The tutorial's clicks, by the words that it gives for them."""

import re

from playwright.sync_api import expect
from support.manual import ROOT, read
from support.screen import button, first_row, from_menu

from windrow.practice.companies import company


def bold(page):
    return re.findall(r"\*\*(.+?)\*\*", read(page))


def test_following_it(page):
    start, all_pages, details, convert, export, run, _ = bold("docs/tutorial.zh.md")
    button(page, start).click()
    expect(first_row(page)).to_contain_text(company(1).name)
    button(page, all_pages).click()
    button(page, details).click()
    expect(first_row(page)).to_contain_text(company(1).phone)
    from_menu(page, "注册资金", convert)
    expect(first_row(page)).to_contain_text(re.compile("35,?000,?000"))  # 3500万
    button(page, export).click()
    expect(button(page, run)).to_be_enabled()  # test_browser.py goes on from here


def test_the_english_one_names_the_same_buttons():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "ui/src").rglob("*.ts*"))
    for english, chinese in zip(bold("docs/tutorial.md"), bold("docs/tutorial.zh.md"), strict=True):
        assert f't("{english}", "{chinese}")' in source
