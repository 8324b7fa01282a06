"""Job entries that handle files."""

import re
from collections.abc import Iterator
from typing import Any

from windrow.importers.kettle.action import Action
from windrow.importers.kettle.project import RESULT_FILES
from windrow.importers.kettle.settings import Settings, refuse_option


def _stated(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value}


def _plainly(xml: Settings) -> None:
    if xml.text("success_condition", default="success_if_no_errors") != "success_if_no_errors":
        refuse_option("success_condition", xml.text("success_condition"))


def _stamp(action: Action) -> str:
    """The date or time that the entry adds to a name. The job's clock has no milliseconds."""
    xml = action.xml
    if xml.flag("SpecifyFormat") and xml.text("date_time_format"):
        mask = action.variables.now(xml.text("date_time_format"))
    else:
        mask = "_yyyyMMdd" * xml.flag("add_date", "adddate") + "_HHmmssSSS" * xml.flag("add_time", "addtime")
    if re.search("[A-Za-z']", re.sub("[yMdHmsS]", "", mask)):
        refuse_option("date_time_format", mask)
    return re.sub(r"[yMdHms]([^S]*[yMdHms])?", lambda found: f"${{date.now:{found[0]}}}", mask).replace(
        "S", "0"
    )


def _lines(
    action: Action, listed: list[Settings], **tags: str
) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """Options by their tags, for each line of the entry's list, with the wiring of what is done for it.

    Where the entry takes the rows of the previous result instead, their cells come in the order of `tags`.
    """
    if action.xml.flag("arg_from_previous", "isfromprevious"):
        places = [str(at) for at in range(1, len(tags) + 1)]
        cells = {key: f"${{row.{at}}}" for key, at in zip(tags, places, strict=True)}
        yield cells, {"for_each": action.add("handed_rows", {"columns": places})}
        return
    for each in listed:
        paths = {key: action.path(tag, each) for key, tag in tags.items() if key in ("path", "to")}
        yield (
            _stated(**{key: action.variables.expand(each.text(tag)) for key, tag in tags.items()} | paths),
            {},
        )


def _noted(action: Action, tag: str, options: dict[str, Any], wiring: dict[str, str]) -> None:
    if action.variables.project.keeps_files and action.xml.flag(tag):
        action.add("note_files", options | {"sets": RESULT_FILES}, **wiring)


def note(action: Action) -> None:
    if not action.variables.project.keeps_files:
        return
    if action.xml.flag("delete_all_before"):
        forget(action)
    deep = _stated(subfolders=action.xml.flag("include_subfolders"))
    for options, wiring in _lines(action, action.xml.each("fields/field"), path="name", matches="filemask"):
        action.add("note_files", options | deep | {"sets": RESULT_FILES}, **wiring)


def forget(action: Action) -> None:
    if not action.variables.project.keeps_files:
        return
    masks = _stated(matches=action.text("wildcard"), excludes=action.text("wildcardexclude"))
    if masks and action.xml.flag("specify_wildcard"):
        action.add("forget_files", masks | {"sets": RESULT_FILES})
    else:
        action.add("set", {"variables": {RESULT_FILES: ""}, "share": True})


def transform_xml(action: Action) -> None:
    xml = action.xml
    xml.forbid("filenamesfromprevious", "outputproperties/outputproperty/name")
    xml.choice("xsltfactory", {"JAXP": ""}, "JAXP")  # Saxon knows later versions of XSLT
    tags = {"path": "xmlfilename", "stylesheet": "xslfilename", "to": "outputfilename"}
    options = {key: action.path(tag) for key, tag in tags.items()}
    params = {
        each.text("name"): action.variables.expand(each.text("field"))
        for each in xml.each("parameters/parameter")
    }
    # 0 asks for a new name in place of one that is taken, which is not supported.
    existing = xml.choice("iffileexists", {"1": "keep", "2": "fail"}, "1")
    action.add("xslt", options | _stated(params=params, existing=existing))
    _noted(action, "addfiletoresult", {"path": options["to"]}, {})


def is_empty(action: Action) -> None:
    xml, path, name = action.xml, action.path("foldername"), "files_in_folder"
    action.add("exists", path)
    action.add("set", {name: ""})
    mask = action.text("wildcard") * xml.flag("specify_wildcard")
    action.add(
        "note_files", _stated(path=path, matches=mask, subfolders=xml.flag("include_subfolders"), sets=name)
    )
    action.add("test", f"'${{{name}}}' = ''")


def create_folder(action: Action) -> None:
    action.add(
        "create",
        _stated(path=action.path("foldername"), existing="fail" * action.xml.flag("fail_of_folder_exists")),
    )


def create_file(action: Action) -> None:
    options = _stated(path=action.path("filename"), existing="fail" * action.xml.flag("fail_if_file_exists"))
    action.add("create", options | {"text": ""})
    _noted(action, "add_filename_result", {"path": options["path"]}, {})


def write(action: Action) -> None:
    existing = "append" if action.xml.flag("appendFile") else "replace"
    options = _stated(path=action.path("filename"), existing=existing, encoding=action.text("encoding"))
    action.add("create", options | {"text": action.text("content")})


def delete_file(action: Action) -> None:
    action.add(
        "delete", _stated(path=action.path("filename"), required=action.xml.flag("fail_if_file_not_exists"))
    )


def delete_files(action: Action) -> None:
    _plainly(xml := action.xml)
    for options, wiring in _lines(action, xml.each("fields/field"), path="name", matches="filemask"):
        action.add("delete", options | _stated(subfolders=xml.flag("include_subfolders")), **wiring)


def delete_folders(action: Action) -> None:
    _plainly(action.xml)
    for options, wiring in _lines(action, action.xml.each("fields/field"), path="name"):
        action.add("delete", options | {"folder": True}, **wiring)


def exist(action: Action) -> None:
    for each in action.xml.each("fields/field"):
        action.add("exists", action.path("name", each))
    if not action.entries:
        action.add("exists", action.path("filename"))


def wait_for(action: Action) -> None:
    action.xml.forbid("file_size_check", "success_on_timeout")
    seconds = action.text("maximum_timeout")
    action.add("exists", {"path": action.path("filename"), "wait": -1 if seconds in ("", "0") else seconds})


def copy(action: Action) -> None:
    _plainly(xml := action.xml)
    xml.forbid("DoNotKeepFolderStructure", "simulate")
    moves = xml.text("type") == "MOVE_FILES"
    choices = {"do_nothing": "keep", "overwrite_file": "replace", "fail": "fail"}
    existing = xml.choice(
        "iffileexists", choices, "overwrite_file" if xml.flag("overwrite_files") else "do_nothing"
    )
    for each in xml.each("fields/field"):
        for tag in ("source_filefolder", "destination_filefolder"):  # newer versions put a label first
            if (found := each.element.find(tag)) is not None and (found.text or "").startswith("EMPTY_"):
                found.text = (found.text or "").split("-", 2)[-1]
    how = _stated(
        subfolders=xml.flag("include_subfolders"),
        to_file=xml.flag("destination_is_a_file"),
        suffix=_stamp(action),
        before_extension=xml.flag("AddDateBeforeExtension"),
        move=moves or xml.flag("remove_source_files"),
    )
    if action.variables.project.keeps_files and not how.get("to_file"):
        xml.forbid("add_result_filesname")
    tags = {"path": "source_filefolder", "to": "destination_filefolder", "matches": "wildcard"}
    for options, wiring in _lines(action, xml.each("fields/field"), **tags):
        action.add("copy", options | how | {"existing": existing}, **wiring)
        _noted(action, "add_result_filesname", {"path": options["to"]}, wiring)


def _afterwards(action: Action, tag: str, files: dict[str, Any], wiring: dict[str, str]) -> None:
    after = action.xml.choice(tag, {"0": "", "1": "delete", "2": "move"}, "0")
    if after == "delete":
        action.add("delete", files | {"matches": files.get("matches") or ".*"}, **wiring)
    elif after:
        moving = {"to": action.path("movetodirectory"), "move": True, "existing": "replace"}
        action.add("copy", files | moving, **wiring)


def pack(action: Action) -> None:
    _plainly(xml := action.xml)
    if xml.flag("isfromprevious"):
        xml.forbid("afterzip")
    if xml.text("stored_source_path_depth")[:1] not in ("", "1"):
        refuse_option("stored_source_path_depth", xml.text("stored_source_path_depth"))
    existing = xml.choice("ifzipfileexists", {"2": "keep", "3": "fail"}, "2")
    tags = {
        "path": "sourcedirectory",
        "matches": "wildcard",
        "excludes": "wildcardexclude",
        "to": "zipfilename",
    }
    for options, wiring in _lines(action, [xml], **tags):
        options |= _stated(subfolders=xml.flag("include_subfolders"))
        if stamp := _stamp(action):
            options["to"] = re.sub(r"(\.\w+)?$", lambda found: stamp + found[0], options["to"], count=1)
        # Where an old zip file is kept, its files were not packed, and must stay.
        if guarded := existing == "keep" and xml.number("afterzip") > 0:
            action.add("exists", options["to"], on_success=action.id, on_failure=action.next_id(2))
        action.add("zip", options | {"existing": existing}, **wiring)
        _noted(action, "addfiletoresult", {"path": options["to"]}, wiring)
        packed = {key: value for key, value in options.items() if key != "to"}
        own = re.escape(options["to"].rpartition("/")[2]) if "${" not in options["to"] else r".*\.zip"
        _afterwards(
            action,
            "afterzip",
            packed | {"excludes": "|".join(filter(None, (packed.get("excludes"), own)))},
            wiring,
        )
        if guarded:
            action.add("log", "")


def unzip(action: Action) -> None:
    _plainly(xml := action.xml)
    xml.forbid(
        "adddate",
        "addtime",
        "SpecifyFormat",
        "wildcardexclude",
        "rootzip",
        *["addfiletoresult"] * action.variables.project.keeps_files,
    )
    if xml.text("wildcard") != ".*":
        xml.forbid("wildcard")
    existing = xml.choice("iffileexists", {"SKIP": "keep", "OVERWRITE": "replace", "FAIL": "fail"}, "SKIP")
    target = action.path("targetdirectory" if xml.text("targetdirectory") else "sourcedirectory")
    for options, wiring in _lines(action, [xml], path="zipfilename", matches="wildcardSource"):
        action.add("unzip", options | {"to": target, "existing": existing}, **wiring)
        _afterwards(action, "afterunzip", options, wiring)
