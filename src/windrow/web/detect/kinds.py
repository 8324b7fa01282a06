"""Kinds of values that show in the text itself. Both Python and XPath read these patterns."""

import re

_RANGE = r"\d+(?:\.\d+)?\s*[kK千万]?\s*[-~～至]\s*\d+(?:\.\d+)?\s*"
# Each is for a whole value. The first that matches counts.
KINDS = {
    "link": r"https?://\S+",
    "email": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "date": r"(?:19|20)\d\d\s*[-/.年]\s*\d\d?\s*[-/.月]\s*\d\d?日?(?:[ T]*\d\d?:\d\d\S*)?",
    "phone": r"(?:\+?86[- ]?)?(?:1[3-9]\d[- ]?\d{4}[- ]?\d{4}"
    r"|\(?0\d{2,3}[-) ]\d{4,8}(?:-\d+)?|[48]00-\d+-\d+)",
    "salary": rf"{_RANGE}(?:[kK]|[千万元]+(?:/[月年天]|·))\S{{0,6}}",
    "experience": rf"(?:经验)?(?:{_RANGE}年|\d+年以[上下内])(?:工作)?(?:经验)?"
    r"|经验不限|无需?经验|应届\S{0,3}",
    "degree": r"(?:博士|硕士|本科|大专|专科|中专|中技|高中|初中)\S{0,4}|学历不限",
    "number": r"[-+]?[$€£¥￥]?\s*\d[\d,.]*\s*(?:%|[万亿]?元?)",
}
TEXT = "text"
JOB_KINDS = ("salary", "experience", "degree")
_ANY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))


def value_kind(value: str) -> str:
    found = _ANY.fullmatch(value.strip())
    return (found and found.lastgroup) or TEXT


def job_kind(value: str) -> str:
    """Among a job's other terms, a range such as 8千-1.2万 is the salary even with no period."""
    return "salary" if re.fullmatch(rf"{_RANGE}[千万元]", value) else value_kind(value)
