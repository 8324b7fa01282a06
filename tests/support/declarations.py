"""What steps and job entries alike must declare."""

import re

CHINESE = re.compile("[\u4e00-\u9fff]")


def require_both_languages(declared):
    schema = declared.model_json_schema()
    options = [
        option
        for part in (schema, *schema.get("$defs", {}).values())
        for option in part.get("properties", {}).values()
    ]
    assert all(option["description"] for option in options)
    assert all(CHINESE.search(option["x-zh"]["description"]) for option in options)
    assert CHINESE.search(declared.about.help.zh)
    assert not CHINESE.search(declared.about.label.en)
