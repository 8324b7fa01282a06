from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers, powers_of
from windrow.tables.files.moving import Existing

_SHEET = (
    '<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">'
    '<output method="text"/></stylesheet>'
)


class Xslt(Entry):
    about = About(
        label=Text("Transform XML", "转换 XML"),
        help=Text("Applies an XSLT 1.0 stylesheet to an XML file.", "用 XSLT 1.0 样式表转换 XML 文件。"),
        main="path",
        example=JobExample(
            "- xslt: {path: a.xml, stylesheet: text.xsl, to: a.txt}",
            files={"a.xml": "<a>ok</a>", "text.xsl": _SHEET},
            files_after={"a.txt": "ok"},
        ),
        for_imports=True,
    )

    path: str = option("The XML file.", "路径", "XML 文件。", pattern=r"\S")
    stylesheet: str = option("The XSL file.", "样式表", "XSL 文件。", pattern=r"\S")
    to: str = option("The file to write.", "目标文件", "要写入的文件。", pattern=r"\S")
    params: dict[str, str] = option(
        "Texts for the stylesheet's parameters.", "参数", "样式表各参数的文字值。", default={}
    )
    existing: Existing = option(
        "What to do if it exists.", "已存在时", "文件已存在时：失败、保留或覆盖。", default="replace"
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return powers_of("path", [options.get(name) for name in ("path", "stylesheet", "to")])

    def run(self, job: JobContext) -> EntryOutcome:
        from lxml import etree

        target = job.path(self.to)
        if target.exists() and self.existing != "replace":
            return EntryOutcome.success_if(
                self.existing == "keep", tr(f"{target} exists already.", f"{target} 已存在。")
            )
        only_reading = etree.XSLTAccessControl(
            write_file=False, create_dir=False, read_network=False, write_network=False
        )
        try:
            transform = etree.XSLT(etree.parse(job.path(self.stylesheet)), access_control=only_reading)
            params = {name: etree.XSLT.strparam(text) for name, text in self.params.items()}
            result = transform(etree.parse(job.path(self.path)), **params)
        except (etree.LxmlError, OSError) as error:
            return EntryOutcome("failed", tr(f"The XSLT failed: {error}", f"XSLT 转换失败：{error}"))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(bytes(result))
        return EntryOutcome()
