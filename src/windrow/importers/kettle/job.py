"""A job or workflow as a job file: each entry becomes one or several, joined by the same paths."""

import re
from itertools import pairwise
from typing import Any

from windrow.errors import FlowError, Problem
from windrow.importers.kettle.action import Action
from windrow.importers.kettle.entries import TRANSLATORS
from windrow.importers.kettle.settings import Settings, reason_for, refuse
from windrow.importers.kettle.unread import judge_unread
from windrow.importers.kettle.variables import Variables
from windrow.importers.translation import Unsupported, unique
from windrow.language import tr


def translate_job(variables: Variables, xml: Settings) -> dict[str, Any]:
    # An entry may be drawn several times, and hops tell the copies apart by number.
    listed = {
        (each.text("name"), each.number("nr")): each for each in xml.each("entries/entry", "actions/action")
    }
    hops = [
        ((hop.text("from"), hop.number("from_nr")), (hop.text("to"), hop.number("to_nr")), hop)
        for hop in xml.each("hops/hop")
        if hop.flag("enabled", default=True)
    ]
    hops = [each for each in hops if each[0] in listed and each[1] in listed]
    starts = (
        key
        for key, each in listed.items()
        if each.text("type") == "SPECIAL" and each.flag("start", default=not each.flag("dummy"))
    )
    if not (order := [*starts][:1]):
        raise FlowError(
            Problem(tr("The job has no START entry.", "作业没有 START 作业项。"), str(variables.file))
        )
    ids: dict[tuple[str, int], str] = {}
    for key in order:
        order += dict.fromkeys(target for source, target, _ in hops if source == key and target not in order)
        ids[key] = unique(
            "".join(each for each in key[0] if each not in "${}") or "entry", [*ids.values(), "end"]
        )
    actions = {}
    for key in order:
        before = [ids[source] for source, target, _ in hops if target == key and source in ids]
        actions[key] = _translated(Action(listed[key], variables, xml, ids[key], before))

    def following(key: tuple[str, int], success: bool) -> list[str]:
        taken = (
            target
            for source, target, hop in hops
            if source == key
            and (
                key == order[0]
                or hop.flag("unconditional")
                or hop.flag("evaluation", default=True) == success
            )
        )
        return [actions[target][0]["id"] for target in taken]

    # After a failure that has no hop, Kettle goes on with any other branches.
    forks = any(len(following(key, success)) > 1 for key in order for success in (True, False))
    entries = [entry for key in order for entry in actions[key]]
    below = {entry["id"]: [other["id"]] for entry, other in pairwise(entries)}
    for key in order:
        successes, failures = following(key, True), following(key, False) or ["end"] * forks
        if successes != below.get(ids[key], []):
            actions[key][-1]["on_success"] = _short(successes or ["end"])
        for entry in actions[key]:
            if failures and entry.keys().isdisjoint(("log", "set", "wait", "succeed", "fail")):
                entry.setdefault("on_failure", _short(failures))
    return {"entries": entries}


def _short(ids: list[str]) -> str | list[str]:
    return ids[0] if len(ids) == 1 else ids


def _translated(action: Action) -> list[dict[str, Any]]:
    xml, project = action.xml, action.variables.project
    action.variables.step = xml.text("name")
    try:
        if xml.text("type") not in TRANSLATORS:
            refuse("Windrow has no equivalent.", "Windrow 没有对应的作业项。")
        TRANSLATORS[xml.text("type")](action)
        if not action.entries:
            action.add("log", "")
        judge_unread(xml, project)
    except Exception as error:
        project.translation.unsupported.append(
            unsupported := Unsupported(xml.text("name"), xml.text("type"), reason_for(error))
        )
        action.entries = [{"id": ""} | unsupported.placeholder()]
    for entry in (each["unsupported"] for each in action.entries if "unsupported" in each):
        # An entry that seems to read a variable is not checked until its turn.
        entry.update({key: re.sub(r"\$+\{", "{", text) for key, text in entry.items()})
    action.entries[-1]["id"] = action.id
    if note := xml.text("description").strip():
        action.entries[-1]["note"] = note.replace("${", "$ {")
    return action.entries
