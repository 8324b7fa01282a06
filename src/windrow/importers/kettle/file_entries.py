"""Job entries that handle files."""

from typing import Any

from windrow.importers.kettle.action import Action
from windrow.importers.kettle.settings import Settings, refuse_option


def _stated(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value}


def _plainly(xml: Settings) -> None:
    xml.forbid(
        "arg_from_previous", "isfromprevious", "add_date", "add_time", "adddate", "addtime", "SpecifyFormat"
    )
    if xml.text("success_condition", default="success_if_no_errors") != "success_if_no_errors":
        refuse_option("success_condition", xml.text("success_condition"))


def create_folder(action: Action) -> None:
    action.add(
        "create",
        _stated(path=action.path("foldername"), existing="fail" * action.xml.flag("fail_of_folder_exists")),
    )


def create_file(action: Action) -> None:
    options = _stated(path=action.path("filename"), existing="fail" * action.xml.flag("fail_if_file_exists"))
    action.add("create", options | {"text": ""})


def write(action: Action) -> None:
    existing = "append" if action.xml.flag("appendFile") else "replace"
    options = _stated(path=action.path("filename"), existing=existing, encoding=action.text("encoding"))
    action.add("create", options | {"text": action.text("content")})


def delete_file(action: Action) -> None:
    action.add(
        "delete", _stated(path=action.path("filename"), required=action.xml.flag("fail_if_file_not_exists"))
    )


def delete_files(action: Action) -> None:
    _plainly(action.xml)
    for each in action.xml.each("fields/field"):
        mask, deep = action.variables.expand(each.text("filemask")), action.xml.flag("include_subfolders")
        action.add("delete", _stated(path=action.path("name", each), matches=mask, subfolders=deep))


def delete_folders(action: Action) -> None:
    _plainly(action.xml)
    for each in action.xml.each("fields/field"):
        action.add("delete", {"path": action.path("name", each), "folder": True})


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
        options = _stated(
            path=action.path("source_filefolder", each),
            to=action.path("destination_filefolder", each),
            matches=action.variables.expand(each.text("wildcard")),
            subfolders=xml.flag("include_subfolders"),
            to_file=xml.flag("destination_is_a_file"),
            move=moves or xml.flag("remove_source_files"),
        )
        action.add("copy", options | {"existing": existing})


def pack(action: Action) -> None:
    _plainly(xml := action.xml)
    xml.forbid("wildcardexclude", "afterzip")
    options = _stated(
        path=action.path("sourcedirectory"),
        to=action.path("zipfilename"),
        matches=action.text("wildcard"),
        subfolders=xml.flag("include_subfolders"),
    )
    action.add("zip", options | {"existing": xml.choice("ifzipfileexists", {"2": "keep", "3": "fail"}, "2")})


def unzip(action: Action) -> None:
    _plainly(xml := action.xml)
    xml.forbid("wildcard", "wildcardexclude", "afterunzip", "rootzip")
    existing = xml.choice("iffileexists", {"SKIP": "keep", "OVERWRITE": "replace", "FAIL": "fail"}, "SKIP")
    target = action.path("targetdirectory" if xml.text("targetdirectory") else "sourcedirectory")
    action.add(
        "unzip",
        _stated(
            path=action.path("zipfilename"),
            to=target,
            matches=action.text("wildcardSource"),
            existing=existing,
        ),
    )
