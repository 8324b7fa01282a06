"""Mail, as a step and as a job entry. Their tags are alike, but the step's name fields."""

from collections.abc import Callable
from typing import Any

from windrow.importers.kettle.fields import Field, name_sql
from windrow.importers.kettle.settings import Settings, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.variables import Variables, template

_PARTS = {"to": "destination", "cc": "destinationCc", "bcc": "destinationBCc", "from": "replyto"}
_PARTS |= {"name": "replytoname", "reply": "replyToAddresses"}


def letter(
    xml: Settings, variables: Variables, part: Callable[[str], str], text: Callable[[str], str]
) -> dict[str, Any]:
    """The options of send_mail. `part` and `text` give a tag's template, for the address and elsewhere."""
    if xml.each("embeddedimages/*"):
        refuse_option("embeddedimages")
    if xml.text("use_auth").lower() == "oauth":
        refuse_option("use_auth", xml.text("use_auth"))
    xml.forbid("usexoauth2")
    logs_in = xml.flag("use_auth") or xml.text("use_auth").lower() == "basic"
    parts = _PARTS | ({"user": "auth_user", "pass": "auth_password"} if logs_in else {})
    query = "&".join(f"{key}={part(tag)}" for key, tag in parts.items() if xml.text(tag))
    secure = xml.flag("use_secure_auth")
    mode = "ssl" if variables.now(xml.text("secureconnectiontype")) == "SSL" else "starttls"
    place = part("server") + (xml.text("port") and f":{part('port')}")
    options = {
        "to": f"mailto{'s' * secure}://{place}?{query}&mode={mode if secure else 'insecure'}",
        "title": xml.text("subject") and text("subject"),
        "text": xml.text("comment") and text("comment"),
        "html": xml.flag("use_HTML"),
    }
    return {key: value for key, value in options.items() if value}


def mail(step: Step) -> None:
    step.forbid("attachContentFromField", *["zip_limit_size"] * step.flag("zip_files"))
    rows = step.rows

    def cell(tag: str) -> str:
        source = rows.field(step.text(tag))
        if tag == "port":  # a number's mask may pad it
            source = Field(rows.temporary("port", f"cast({name_sql(source.name)} as signed)"), "String")
        return f"{{{rows.text(source)}}}"

    options = letter(step, step.variables, cell, cell)
    if step.flag("isFilenameDynamic"):
        files = {
            "attach": cell("dynamicFieldname"),
            "matches": step.text("dynamicWildcard") and cell("dynamicWildcard"),
        }
    else:
        path = step.text("sourcefilefoldername")
        files = {
            "attach": path and template(step.variables.path(path)),
            "matches": template(step.expanded("sourcewildcard")),
        }
    if step.flag("zip_files"):
        files["zip"] = (
            cell("dynamicZipFilename")
            if step.flag("zipFilenameDynamic")
            else template(step.expanded("zip_name"))
        )
    options |= {key: value for key, value in files.items() if value}
    rows.then("send_mail", options | ({"subfolders": True} if step.flag("include_subfolders") else {}))
