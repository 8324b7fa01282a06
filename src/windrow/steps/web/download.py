import time
from contextlib import suppress
from pathlib import Path

from windrow.flow.template import Template
from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, option
from windrow.steps.runtime import Context, Site
from windrow.steps.web._http import template_parts
from windrow.steps.web._request_step import RequestStep
from windrow.web.messages import FetchSpec

DEFAULT_MAX_MB = 10_000
_PREVIEW_MAX_MB = 100
_PREVIEW_SECONDS = 24 * 3600


class Download(RequestStep):
    about = About(
        label=Text("Download files", "下载文件"),
        help=Text(
            "Saves each row's file and puts its path in the row. A file that is already there is not fetched "
            "again. A preview downloads only what a later step reads. "
            f"max_mb is {DEFAULT_MAX_MB:,} here unless you set it.",
            "保存每行对应的文件，并把路径写入该行。已有的文件不会重复下载，预览时只下载后续步骤要读取的文件。"
            f"此步骤的 max_mb 默认为 {DEFAULT_MAX_MB:,}。",
        ),
        main="url",
        example=Example(
            'download: {url: "${site}/logo/{n}.svg", folder: logos, name: "company {n}"}',
            before=[{"n": "1"}],
            after=[{"n": "1", "file": "logos/company 1.svg"}],
        ),
    )

    request_tag = "Downloader"
    saves_files = True

    folder: str = option("Where the files go.", "文件夹", "文件保存的位置。", default="downloads")
    name: Template | None = option(
        "The file's name; a typed / makes a subfolder. "
        "By default what the page's link calls it, or else the site's, with a mark made from the address.",
        "文件名",
        "文件名，其中写明的 / 表示子文件夹。默认使用页面链接上的名字；"
        "没有则用网站给出的名字，并加上由网址算出的标记。",
        default=None,
    )
    into: Name = option("The column for the path.", "输出列", "文件路径写入的列。", default="file")

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(self.into)

    def text_column(self) -> str | None:
        return self.into

    def spec(self, context: Context) -> FetchSpec:
        spec = super().spec(context)
        spec.streams = spec.at_home = True
        for_real = not (context.preview or context.dry)
        if "max_mb" not in self.model_fields_set:
            spec.max_bytes = (_PREVIEW_MAX_MB if context.preview else DEFAULT_MAX_MB) * 10**6
        folder, shown, register = context.path(self.folder), self.folder, None
        if for_real:
            register = str(context.workspace.prepare() / "downloads-1.db")
        elif context.feeds_source:
            context.workspace.prepare()
            folder = context.workspace.preview_files
            _drop_old_files(folder)
            shown = str(
                folder.relative_to(context.folder) if folder.is_relative_to(context.folder) else folder
            )
            register = str(context.workspace.state / "preview-files-1.db")
        name = template_parts(self.name) if self.name else None
        spec.visitor = ("windrow.web.visitors.downloads:Downloader", [str(folder), shown, name, register])
        return spec


def _drop_old_files(folder: Path) -> None:
    for file in folder.rglob("*"):
        with suppress(OSError):  # it is in use
            if file.is_file() and file.stat().st_mtime < time.time() - _PREVIEW_SECONDS:
                file.unlink()
