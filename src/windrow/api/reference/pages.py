"""Lists of steps and job entries, a page for each, and the reference that is made of those pages.

What is declared `for_imports` is in no list and on no page of the reference but its own.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from windrow.api.reference.option_tables import option_table, prose
from windrow.engine.graph.entries import STEPS, Vocabulary
from windrow.errors import FlowError, did_you_mean
from windrow.jobs.entry import JobExample
from windrow.jobs.registry import ENTRIES
from windrow.language import tr
from windrow.steps.base import Example
from windrow.steps.registry import GROUPS, step_groups

Sections = Mapping[str, Sequence[str]]  # titles, each with the names under it


def overview() -> str:
    hints = tr(
        "For one step's options: windrow steps NAME\n"
        "For the entries of a job: windrow steps --jobs\n"
        "For what Hawk and Kettle imports use: windrow steps --imports",
        "查看某个步骤的选项：windrow steps 步骤名\n"
        "查看作业项：windrow steps --jobs\n"
        "查看导入 Hawk 和 Kettle 时用到的步骤：windrow steps --imports",
    )
    return "\n".join([*_listing(STEPS, _step_sections()), hints])


def entries_overview() -> str:
    hint = tr(
        "For one entry's options: windrow steps --jobs NAME",
        "查看某个作业项的选项：windrow steps --jobs 名称",
    )
    return "\n".join([*_listing(ENTRIES, {_entries_title(): _names(ENTRIES)}), hint])


def imports_overview() -> str:
    steps = _listing(STEPS, {tr("Steps", "步骤"): _names(STEPS, for_imports=True)})
    entries = _listing(ENTRIES, {_entries_title(): _names(ENTRIES, for_imports=True)})
    hint = tr(
        "For the options of one: windrow steps [--jobs] NAME", "查看某一项的选项：windrow steps [--jobs] 名称"
    )
    return "\n".join([*steps, *entries, hint])


def step_page(name: str) -> str:
    """All about a step or, if only a job entry has the name, about that. Raises FlowError."""
    if name in STEPS.names():
        command = f"`windrow steps --jobs {name}`"
        twin = tr(f"A job entry has this name too: {command}", f"另有同名的作业项：{command}")
        return _page(STEPS, name, whole=True) + (f"\n\n{twin}" if name in ENTRIES.names() else "")
    if name in ENTRIES.names():
        return entry_page(name)
    hint = did_you_mean(name, STEPS.names()) or _steps_that_mention(name)
    raise FlowError(str(STEPS.unknown).format(name) + hint)


def entry_page(name: str) -> str:
    """All about a job entry. Raises FlowError."""
    if name not in ENTRIES.names():
        raise FlowError(ENTRIES.no_such(name))
    where = tr('It goes under "entries" in a job file.', "它写在作业文件的“entries”中。")
    return f"{_page(ENTRIES, name, whole=True)}\n\n{where}"


def manual() -> str:
    sections = _step_sections()
    lines = _heading(tr("Steps", "步骤参考"), "windrow steps --markdown", "steps")
    lines += [f"- **{title}**: {_links(names)}" for title, names in sections.items()]
    lines += ["", tr("## Options of every step", "## 所有步骤都有的选项"), "", *option_table(STEPS.wiring)]
    for title, names in sections.items():
        lines += ["", f"## {title}", *(f"\n{_page(STEPS, name)}" for name in names)]
    return "\n".join(lines) + "\n"


def entries_manual() -> str:
    lines = _heading(tr("Job entries", "作业项参考"), "windrow steps --jobs --markdown", "job-entries")
    lines += [_links(_names(ENTRIES)), "", tr("## Options of every entry", "## 所有作业项都有的选项"), ""]
    lines += [*option_table(ENTRIES.wiring), "", tr("## Kinds of entry", "## 各种作业项")]
    return "\n".join([*lines, *(f"\n{_page(ENTRIES, name)}" for name in _names(ENTRIES))]) + "\n"


def imports_manual() -> str:
    title = tr("Steps and options for Hawk and Kettle", "用于 Hawk 和 Kettle 的步骤与选项")
    lines = _heading(title, "windrow steps --imports --markdown", "steps-for-imports")
    lines += [
        tr(
            "Imported files use these to give the results that they gave before. They work in any flow or "
            "job, but new work seldom needs them, so the studio shows them only where they are used.",
            "导入的文件靠它们得到与原来相同的结果。它们可用于任何流程或作业，但新建的流程很少需要，"
            "因此工作台只在用到时才显示。",
        )
    ]
    for vocabulary, kinds, options in (
        (STEPS, tr("Steps", "步骤"), tr("Options of other steps", "其他步骤的选项")),
        (ENTRIES, _entries_title(), tr("Options of other job entries", "其他作业项的选项")),
    ):
        lines += ["", f"## {kinds}"]
        lines += [f"\n{_page(vocabulary, name, whole=True)}" for name in _names(vocabulary, for_imports=True)]
        lines += ["", f"## {options}"]
        for name in _names(vocabulary):
            table = option_table(vocabulary.declaration(name), for_imports=True)
            lines += ["", f"### {name}", "", *table] if table else []
    return "\n".join(lines) + "\n"


# The pages under docs/, by name.
PAGES: dict[str, Callable[[], str]] = {
    "steps": manual,
    "job-entries": entries_manual,
    "steps-for-imports": imports_manual,
}


def page_file(name: str) -> str:
    """The file of one of `PAGES`, in the reader's language."""
    return name + tr(".md", ".zh.md")


def _entries_title() -> str:
    return tr("Job entries", "作业项")


def _names(vocabulary: Vocabulary, *, for_imports: bool = False) -> list[str]:
    names = vocabulary.names()
    return [name for name in names if vocabulary.declaration(name).about.for_imports == for_imports]


def _step_sections() -> Sections:
    names, groups = _names(STEPS), step_groups()
    sections = {str(title): [each for each in names if groups[each] == key] for key, title in GROUPS.items()}
    return {title: names for title, names in sections.items() if names}


def _listing(vocabulary: Vocabulary, sections: Sections) -> Iterator[str]:
    width = max(len(name) for names in sections.values() for name in names) + 2
    for title, names in sections.items():
        yield title
        yield from (f"  {name:<{width}}{vocabulary.declaration(name).about.label}" for name in names)
        yield ""


def _heading(title: str, command: str, page: str) -> list[str]:
    titles = {
        "steps": tr("steps", "步骤"),
        "job-entries": tr("job entries", "作业项"),
        "steps-for-imports": tr("what Hawk and Kettle imports use", "导入 Hawk 和 Kettle 时用到的步骤与选项"),
    }
    first, second = (f"[{text}]({page_file(name)})" for name, text in titles.items() if name != page)
    note = tr(
        f"Generated by `{command}`. See also {first} and {second}.",
        f"本页由 `{command}` 生成。另见{first}、{second}。",
    )
    return [f"# {title}", "", note, ""]


def _links(names: Sequence[str]) -> str:
    return ", ".join(f"[{name}](#{name})" for name in names)


def _steps_that_mention(word: str) -> str:
    """A sentence that lists the steps whose description has the word, in either language."""
    abouts = {name: STEPS.declaration(name).about for name in _names(STEPS)}
    found = ", ".join(
        name
        for name, about in abouts.items()
        if any(word.casefold() in f"{text.en} {text.zh}".casefold() for text in (about.label, about.help))
    )
    return found and tr(f" These mention it: {found}.", f"相关的步骤有：{found}。")


def _page(vocabulary: Vocabulary, name: str, *, whole: bool = False) -> str:
    """A kind's help, options and example; if `whole`, also its options for imports."""
    declared = vocabulary.declaration(name)
    about = declared.about
    example = _job_example if isinstance(about.example, JobExample) else _step_example
    parts = [
        [f"### {name}"],
        [f"**{about.label}.** {prose(str(about.help))}"],
        option_table(declared, about.main),
        ["```yaml", *example(about.example), "```"],
    ]
    if whole and (table := option_table(declared, for_imports=True)):
        parts += [[tr("For Hawk and Kettle imports:", "用于导入的 Hawk 和 Kettle 文件：")], table]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _step_example(example: Example) -> Iterator[str]:
    yield from (f"# {file}: {text!r}" for file, text in example.files.items())
    if example.setup:
        yield tr("# after: ", "# 前置步骤：") + " ".join(example.setup.split())
    yield "- " + example.step.strip().replace("\n", "\n  ")
    for title, rows in ((tr("in: ", "输入："), example.before), (tr("out:", "输出："), example.after)):
        yield from (
            f"# {title} {json.dumps(dict(row), ensure_ascii=False, default=str)}" for row in rows or ()
        )


def _job_example(example: JobExample) -> Iterator[str]:
    yield from (f"# {file}: {text!r}" for file, text in example.files.items())
    yield example.entries
    yield from (tr(f"# log: {message}", f"# 日志：{message}") for message in example.messages)
    for file, text in example.files_after.items():
        state = tr("gone", "已不存在") if text is None else repr(text)
        yield tr(f"# then {file}: {state}", f"# 之后 {file}: {state}")
