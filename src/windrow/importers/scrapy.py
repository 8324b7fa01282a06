"""A flow for each spider of a Scrapy project. The project stays where it is, and the flows run it."""

import os
from pathlib import Path

from windrow.errors import FlowError, Problem
from windrow.flow.escaping import literal, literal_template
from windrow.flow.scrapy_project import ScrapyProject
from windrow.importers.translation import Request, Translation, file_stem, unique
from windrow.language import tr


def translate(request: Request) -> Translation:
    source = request.source
    project = ScrapyProject(source if source.is_dir() else source.parent)
    if not project.root:
        message = tr(
            "It is no Scrapy project: it has no scrapy.cfg.", "这不是 Scrapy 项目：其中没有 scrapy.cfg。"
        )
        raise FlowError(Problem(message, str(source)))
    if not project.spiders:
        example = "- scrapy: {project: FOLDER, spider: NAME}"
        message = tr(
            f"No spider with a written-out name is in its SPIDER_MODULES. Write the step yourself: {example}",
            f"它的 SPIDER_MODULES 中没有直接写明名称的爬虫。请自行编写步骤：{example}",
        )
        raise FlowError(Problem(message, str(source)))
    folder, translation = _seen_from(request.folder, project.root), Translation()
    for name in project.spiders:
        options = {"project": folder, "spider": name} | ({"args": request.params} if request.params else {})
        file = unique(file_stem(name), translation.flows, ".yaml")
        stem, endless = file.removesuffix(".yaml"), project.waits_for_ever(name, request.params, {})
        # Not the spider's name alone, which a feed or a pipeline of the project may be writing.
        sink = {"path": literal_template(f"{stem}.rows.jsonl")} | ({"append": True} if endless else {})
        translation.flows[file] = {
            "windrow": 1,
            "steps": [{"scrapy": literal(options)}, {"write_file": sink}],
        }
    return translation


def _seen_from(folder: Path, project: Path) -> str:
    try:
        return Path(os.path.relpath(project, folder)).as_posix()
    except ValueError:  # on another drive
        return project.as_posix()
