"""Kettle's mail validator, as far as it judges an address by its form."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, text_sql, value_sql
from windrow.importers.kettle.step import Step
from windrow.language import tr

_ATOM = r"""[^\x00-\x20\x7f()<>@,;:\\".\[\]]+"""
_WORD = rf'(?:{_ATOM}|"[^"]*")'
_BYTE = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_ADDRESS = rf"{_WORD}(?:\.{_WORD})*@(?:(?:{_ATOM}\.)+[A-Za-z]{{2,}}|\[{_BYTE}(?:\.{_BYTE}){{3}}\])"


def mail_validator(step: Step) -> None:
    step.forbid("smtpCheck")
    rows = step.rows
    source, valid = rows.text(rows.field(step.text("emailfield"))), rows.temporary("valid")
    script = f"import re\nbool(value and value.isascii() and re.fullmatch({_ADDRESS!r}, value.strip()))"
    rows.python(literal(script), valid, source)
    good, bad = (text_sql(step.expanded(tag)) for tag in ("emailValideMsg", "emailNotValideMsg"))
    type, sql = (
        ("String", f"if({valid}, {good}, {bad})") if step.flag("ResultAsString") else ("Boolean", valid)
    )
    rows.compute(rows.add(Field(step.now("resultfieldname"), type)), sql, type)
    if new := step.new("errorsFieldName"):
        why = tr("This is no mail address.", "这不是邮件地址。")
        rows.derive(new.name, f"if({valid}, null, {value_sql(why)})")
