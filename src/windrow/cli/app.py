"""The commands, and what they are for."""

from typing import Annotated

import typer

import windrow
from windrow.cli import (
    checking,
    discover,
    flows,
    grab,
    importing,
    reference,
    reruns,
    studio,
    unattended,
    worker,
    workspace,
)
from windrow.language import tr

app = typer.Typer(
    help=tr(
        "Turns websites and messy files into clean database tables. Start with: windrow demo",
        "把网站和杂乱的文件变成干净的数据表。可从这里开始：windrow demo",
    ),
    epilog=tr(
        "Exit status: 0 complete; 1 the run failed; 2 bad flow or usage; 3 finished, but some rows failed.",
        "退出状态：0 完成；1 运行失败；2 流程或用法有误；3 已结束，但有些行失败。",
    ),
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

for command, en, zh in (
    (
        flows.demo,
        "Crawl the bundled practice site into this folder.",
        "抓取自带的练习网站，结果存入当前文件夹。",
    ),
    (studio.studio, "Open the visual editor in your browser.", "在浏览器中打开可视化工作台。"),
    (grab.grab, "Extract a page's table with no selectors.", "无需选择器，直接提取页面中的表格。"),
    (
        discover.discover,
        "Make a flow of a page's background request, a curl command or a HAR file.",
        "根据页面的后台请求、curl 命令或 HAR 文件生成流程。",
    ),
    (discover.login, "Log in by hand, and store the cookies.", "手动登录并保存 Cookie。"),
    (flows.run, "Run a flow.", "运行流程。"),
    (
        flows.preview,
        "Show the rows that leave a step, writing nothing.",
        "预览某一步输出的行，不写入任何内容。",
    ),
    (checking.check, "Validate flows and jobs, running nothing.", "检查流程和作业，不运行。"),
    (
        checking.test,
        "Run flows on recorded pages and inputs, or record those.",
        "用录制的页面和输入测试流程，或进行录制。",
    ),
    (
        flows.rows,
        "Show or export the last run's rows, or its failures.",
        "查看或导出上一次运行的行或失败的行。",
    ),
    (reruns.accept, "Publish the rows that a run held back.", "确认并写入运行暂存的行。"),
    (
        flows.rename,
        "Rename a flow or job, keeping its runs, schedules and callers.",
        "重命名流程或作业，其运行历史、计划和调用方随之更新。",
    ),
    (reference.steps, "List steps or job entries, or explain one.", "列出步骤或作业项，或说明其中一个。"),
    (worker.worker, "Lend this machine to distributed runs.", "让本机参与分布式运行。"),
    (workspace.secret, "List, set or remove secrets.", "列出、设置或删除密钥。"),
    (workspace.connection, "List, set or remove database connections.", "列出、设置或删除数据库连接。"),
):
    app.command(help=tr(en, zh))(command)

app.command("import", help=tr("Convert a Hawk, Kettle or Hop file.", "转换 Hawk、Kettle 或 Hop 的文件。"))(
    importing.import_file
)
unattended.register(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(windrow.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help=tr("Show the version.", "显示版本。"))
    ] = False,
    debug: Annotated[
        bool, typer.Option("--debug", help=tr("Log a line for each request.", "每个请求记录一行日志。"))
    ] = False,
) -> None:
    if debug:
        import logging

        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logging.getLogger("windrow").addHandler(handler)
        logging.getLogger("windrow").setLevel(logging.DEBUG)
