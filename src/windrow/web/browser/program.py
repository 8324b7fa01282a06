"""Finds and starts the Chrome, Edge or Chromium that is installed."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from windrow.errors import WindrowError
from windrow.installation import require_extra
from windrow.language import Text, tr

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

SETTING = "WINDROW_BROWSER"
_COMMANDS = ("google-chrome", "google-chrome-stable", "microsoft-edge", "chromium", "chromium-browser")
_ON_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_ON_MAC = ("Google Chrome", "Microsoft Edge", "Chromium")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# No name and no address resolves, so whatever is not relayed (a WebSocket, a pop-up) goes nowhere.
_SEALED = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-site-isolation-trials",  # a frame in a process of its own would escape the relay
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def find_browser() -> str:
    """The browser's path. Raises WindrowError, saying what to install, if it or Playwright is missing."""
    require_extra("browser", "playwright", Text("A browser", "浏览器功能"))
    if chosen := os.environ.get(SETTING):
        if found := shutil.which(chosen):
            return found
        raise WindrowError(
            tr(
                f'{SETTING} is "{chosen}", which is no program.',
                f"{SETTING} 指定的“{chosen}”不是可运行的程序。",
            )
        )
    folders = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    places = [
        *_COMMANDS,
        *(str(Path(folder, program)) for folder in folders for program in _ON_WINDOWS),
        *(f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _ON_MAC),
    ]
    for found in filter(None, map(shutil.which, places)):
        return found
    raise WindrowError(
        tr(
            f"No Chrome, Edge or Chromium was found. Install one, or set {SETTING} to its path.",
            f"未找到 Chrome、Edge 或 Chromium。请安装其中之一，或把环境变量 {SETTING} 设为它的路径。",
        )
    )


async def launch(playwright: "Playwright", *, by_hand: bool = False) -> "Browser":
    """A hidden browser with no network of its own or, for use `by_hand`, a visible and ordinary one.

    Playwright's driver closes it when this process ends, however that happens.
    """
    from playwright.async_api import Error

    path = find_browser()
    try:
        return await playwright.chromium.launch(
            executable_path=path,
            headless=not by_hand,
            args=_QUIET if by_hand else _QUIET + _SEALED,
            # Chromium's sandbox does not start as root.
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            handle_sigint=False,
        )
    except Error as error:
        cause = gist(error)
        if "XServer" in str(error) or "$DISPLAY" in str(error):
            cause = tr("there is no screen to show it on", "没有可用的显示器")
        elif "sandbox" in str(error).partition("<launching>")[0].lower():
            cause = tr("this system does not let it use its sandbox", "系统不允许它使用沙箱")
        raise WindrowError(tr(f"{path} did not start: {cause}.", f"无法启动 {path}：{cause}。")) from None


def gist(error: Exception) -> str:
    """Playwright's message without its call log, which quotes what was typed."""
    return str(error).partition("\n")[0].split(": ", 1)[-1]
