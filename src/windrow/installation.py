"""What an installation may lack, each told in one line that says how to get it."""

import functools
import os
import sys

from windrow.errors import WindrowError
from windrow.language import Text, tr


def require_extra(extra: str, module: str, purpose: Text) -> None:
    """Raises WindrowError, with the command that installs `extra`, unless its `module` is there."""
    from importlib.util import find_spec

    if find_spec(module) is None:
        command = _install_command(extra)
        raise WindrowError(
            tr(
                f'{purpose} needs the extra "{extra}". To install it, run: {command}',
                f"{purpose}需要可选组件“{extra}”。如需安装，请运行：{command}",
            )
        )


def _install_command(extra: str) -> str:
    """It names the extra's own packages and this Python, so it works from any folder, with no checkout."""
    from importlib.metadata import distribution

    from packaging.requirements import Requirement

    windrow = distribution("windrow")
    packages = [
        f'"{each.name}{each.specifier}"'
        for each in map(Requirement, windrow.requires or ())
        if each.marker and each.marker.evaluate({"extra": extra}) and not each.marker.evaluate({"extra": ""})
    ]
    if (windrow.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        return f'uv pip install --python "{sys.executable}" {" ".join(packages)}'
    # PowerShell takes a command that begins with a quote for a text.
    python = f'"{sys.executable}"'
    if os.name == "nt":
        python = sys.executable[:3] + f'"{sys.executable[3:]}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {' '.join(packages)}"


@functools.cache
def require_cpp_runtime() -> None:
    """On Windows, wreq and ada-url need a DLL that neither they nor Python bring."""
    if sys.platform == "win32":
        import ctypes

        try:
            ctypes.WinDLL("msvcp140.dll")
        except OSError:
            installer = "https://aka.ms/vs/17/release/vc_redist.x64.exe"
            raise WindrowError(
                tr(
                    f"Windrow needs Microsoft's Visual C++ runtime. Install it from {installer}",
                    f"Windrow 需要微软的 Visual C++ 运行库。请下载并安装：{installer}",
                )
            ) from None
