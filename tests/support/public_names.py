"""The names that the manual gives users, one a line. At a release, store them:

PYTHONPATH=tests python -m support.public_names > tests/promises/names.txt
"""

import inspect
import json
import subprocess
import sys
import typing
from importlib import import_module

import typer.main
from pydantic import BaseModel

import windrow
from windrow.cli.app import app
from windrow.jobs.registry import entry_class, entry_names
from windrow.steps.format_option import FormatChoice
from windrow.steps.registry import built_in, step_class

_IMPORTS = {
    "language": "Text tr",
    "steps.base": "About Example Step Source Transform ColumnStep CellStep Stateful Sink",
    "steps.whole_table": "TableStep",
    "steps.options": "option Options Column Columns Name OneOrMore Value",
    "steps.runtime": "Outcome Chunk Delivery Site Context Operator Writer",
    "web.failure": "FetchFailure",
    "web.pages": "Page",
    "web.detect.lists": "find_lists find_main",
    "web.detect.details": "find_details",
    "web.detect.data": "find_embedded find_embedded_lists",
    "web.detect.examples": "find_like find_text",
    "web.detect.pager": "find_next",
    "web.detect.article": "read_article",
    "web.detect.listing": "Listing",
}
# Of these classes, only the members that the manual names are promised.
_MEMBERS = {
    "Flow": "build load edit save",
    "Result": "status exit_code rows pages failed steps deliveries warnings problems"
    " frame dicts batches iter_dicts failures page",
    "JobResult": "status exit_code entries variables",
    "Failure": "step cause input",
    "Problem": "message file line step",
    "RunInfo": "id flow state started params seconds pages rows failed problems",
    "Replay": "result difference",
    "Grabbed": "rows frame next listing",
    "Discovered": "flow rows secrets",
    "Imported": "flows unsupported warnings",
    "Listing": "each fields link rows on steps key",
    "Page": "url body text",
    "Context": "run_id step_id started seed scratch preview dry saved warn count first_seen recall",
    "Site": "folder workspace path",
}
_DOCUMENTED_ROUTES = ("history", "schedules", "workers", "plugins", "metrics")


def _parameters(label, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{label}({each.name} at {place})"
        if each.name != "self":
            yield f"{label}({each.name})"


def _python(label, value):
    yield label
    if inspect.isfunction(value):
        yield from _parameters(label, value)
    elif inspect.isclass(value):
        fields = {name for base in value.__mro__ for name in inspect.get_annotations(base)}
        own = {name for name, member in vars(value).items() if inspect.isfunction(member)} | fields
        promised = _MEMBERS.get(value.__name__, " ".join(own) if ".steps." in label else "")
        for name in promised.split():
            if not name.startswith(("_", "model_")) and (name in fields or hasattr(value, name)):
                yield f"{label}.{name}"
                if inspect.isroutine(member := getattr(value, name, None)):
                    yield from _parameters(f"{label}.{name}", member)


def _options(label, annotation, within=()):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items() if annotation not in within else ():
            yield (inner := f"{label}.{field.alias or name}")
            yield from _options(inner, field.annotation, (*within, annotation))
    elif typing.get_origin(annotation) is typing.Literal:
        yield from (f"{label}={choice}" for choice in typing.get_args(annotation))
    elif isinstance(annotation, FormatChoice):
        yield from (f"{label}={choice}" for choice in annotation.names())
    else:
        for argument in typing.get_args(annotation):
            yield from _options(label, argument, within)


def public_names():
    for name in windrow.__all__:
        yield from _python(f"windrow.{name}", getattr(windrow, name))
    for module, names in _IMPORTS.items():
        for name in names.split():
            yield from _python(f"windrow.{module}.{name}", getattr(import_module(f"windrow.{module}"), name))
    for name, command in typer.main.get_command(app).commands.items():
        yield f"command {name}"
        flags = (flag for each in command.params for flag in each.opts + each.secondary_opts)
        yield from (f"command {name} {flag}" for flag in flags if flag.startswith("-"))
    for kind, names, declared in (("step", built_in(), step_class), ("entry", entry_names(), entry_class)):
        for name in names:
            yield f"{kind} {name}"
            yield from _options(f"{kind} {name}", declared(name))
    described = json.loads(subprocess.check_output([sys.executable, "-m", "windrow.studio.app"]))
    for path, methods in described["paths"].items():
        if path.split("/")[2] in _DOCUMENTED_ROUTES:
            yield from (f"{method.upper()} {path}" for method in methods)


if __name__ == "__main__":
    print(*sorted(set(public_names())), sep="\n")
