"""`windrow grab`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from windrow.cli.options import HttpSettings, Json, http_settings
from windrow.errors import FlowError
from windrow.language import tr

if TYPE_CHECKING:
    from windrow.api.grab import Grabbed


def grab(
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="URL|FILE...",
            help=tr(
                "A web address, or a saved page. Several pages of one site give a row each.",
                "网址，或已保存的页面文件。同一网站的多个页面各得一行。",
            ),
        ),
    ],
    example: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help=tr(
                "A value on the first page, which becomes the column NAME for all pages. May be repeated.",
                "第一个页面上的一个值，所有页面的同类内容将成为 NAME 列。可多次使用。",
            ),
        ),
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help=tr("Where a saved page came from.", "已保存页面的原网址，用于补全链接。")
        ),
    ] = None,
    pages: Annotated[
        int,
        typer.Option(
            metavar="N", help=tr("The most pages to read; 0 is all.", "最多读取的页数，0 表示全部。")
        ),
    ] = 1,
    article: Annotated[
        bool, typer.Option("--article", help=tr("Read the page as one article.", "把页面作为一篇文章读取。"))
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=tr("Write the rows to a file.", "把结果写入文件。")
        ),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FLOW", help=tr("Write the equivalent flow.", "保存等效的流程文件。")),
    ] = None,
    http: HttpSettings = None,
    as_json: Json = False,
) -> None:
    import json

    from windrow.api.grab import grab, nothing_found

    with http_settings(http) as settings:
        grabbed = grab(
            source,
            examples=_examples(example or []),
            base_url=base_url,
            pages=pages,
            article=article,
            output=output,
            save=save,
            http=settings,
        )
    if as_json:
        print(json.dumps(grabbed.as_json(), ensure_ascii=False))
    elif grabbed.rows:
        _show(grabbed, article=article, save=save)
        if grabbed.next and not os.path.lexists(source[0]):
            print(tr("To read every page, add --pages 0.", "如需读取所有页，请加上 --pages 0。"))
    if not grabbed.rows:
        print(nothing_found(), file=sys.stderr)
    trouble = [*grabbed.warnings, *grabbed.problems, *(failure.cause for failure in grabbed.failures)]
    if trouble:
        from windrow.cli.display import printable

        print(printable("\n".join(trouble)), file=sys.stderr)
    raise typer.Exit(grabbed.exit_code)


def _examples(pairs: list[str]) -> dict[str, str]:
    examples: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=" if "=" in pair else "＝")
        if name in examples:
            raise FlowError(
                tr(f'The column "{name}" has two examples. Give one.', f"“{name}”列有两个例子，请只给一个。")
            )
        examples[name] = value
    return examples


def _show(grabbed: "Grabbed", *, article: bool, save: Path | None) -> None:
    from windrow.cli import display

    rows = grabbed.rows
    if article:
        for row in rows:
            heading = " · ".join(filter(None, (row["date"], row["author"])))
            print(display.printable("\n\n".join(filter(None, (row["title"], heading, row["text"])))) + "\n")
    else:
        display.show_first([grabbed.frame()])
        print("\n" + tr(f"{len(rows):,} row{'s' * (len(rows) != 1)}.", f"共 {len(rows):,} 行。"))
    if grabbed.coverage:
        print(tr("Read: ", "核对：") + str(grabbed.coverage))
    display.show_deliveries(each for each in grabbed.deliveries if not each.waiting)
    if grabbed.next:
        print(tr("Next page: ", "下一页：") + display.printable(grabbed.next))
    if save:
        print(tr("Saved the flow. To run it: ", "流程已保存。运行：") + f"windrow run {save}")
    elif not grabbed.deliveries:
        print(
            tr(
                "To keep the rows, add -o rows.xlsx or --save flow.yaml.",
                "如需保存，请加上 -o rows.xlsx 或 --save flow.yaml。",
            )
        )
