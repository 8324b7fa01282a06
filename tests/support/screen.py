"""Using the studio's screens, in Chinese, by mouse and keyboard."""

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def first_row(page):
    return page.locator(".grid-body [role=row]").first


def saved(page):
    """A form shows a change before the file has it."""
    expect(page.locator(".topbar small").first).to_have_text("已保存")


def step(page, number):
    return page.get_by_role("listbox", name="步骤").get_by_role("option").nth(number - 1)


def paste_address(page, url):
    expect(page.get_by_label("网址")).to_be_focused()
    page.keyboard.insert_text(url)
    page.keyboard.press("Enter")


def open_flow(page, studio, flow):
    page.goto(f"{studio.base_url}/#flow?path={flow}")


def from_menu(page, column, item):
    menu = button(page, f"{column} 的菜单")
    page.get_by_role("grid").hover()
    while not menu.count():  # columns are drawn as they come into view
        page.mouse.wheel(400, 0)
        page.wait_for_timeout(300)
    menu.click()
    page.get_by_role("menuitem", name=item).click()


def point_at(page, text):
    """On the fetched page, once it answers to the mouse."""
    target = page.frame_locator("iframe").get_by_text(text, exact=True).first
    target.hover()
    for _ in range(200):
        if target.get_attribute("data-windrow-hover") is not None:
            break
        page.mouse.move(0, 0)
        page.wait_for_timeout(100)
        target.hover()
    target.click()


def drop(page, path):
    """On the first screen, as from the desktop."""
    expect(page.get_by_label("网址")).to_be_visible()
    desktop = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        desktop.send("Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 600, "data": data})
