import json

from support.layouts import words

from windrow.web.detect.data import find_embedded
from windrow.web.detect.lists import find_main
from windrow.web.pages import Page

ITEMS = [{"id": 70 + n, "name": words(n), "shop": {"city": "杭州"} if n else None} for n in range(4)]
ROWS = [{"id": str(70 + n), "name": words(n), "shop_city": "杭州" if n else None} for n in range(4)]


def main(text):
    return find_main(Page("http://site.test/", text))


def test_the_records_of_a_response_beat_its_longer_lists():
    facets = [{"k": n} for n in range(30)]
    found = main(json.dumps({"facets": facets, "data": {"a.b": ITEMS}}))
    assert (found.each, found.rows, found.key()) == ("$.data['a.b'][*]", ROWS, ["id"])


def test_jsonp_records_keyed_by_id_and_arrays_of_arrays():
    assert main(f"cb({json.dumps(ITEMS)});").rows == ROWS
    assert main(json.dumps({"by_id": {str(item["id"]): item for item in ITEMS}})).rows == ROWS
    assert main('{"rows": [["a", 1.50], ["b", 2]]}').rows[0] == {"column_1": "a", "column_2": "1.50"}


def test_a_response_without_a_list_is_one_row():
    assert main('{"name": "tea", "tags": ["a"]}').rows == [{"name": "tea", "tags": '["a"]'}]


def test_a_list_that_only_a_script_holds():
    found = main(
        f"<div id=app></div><script>go()</script><script>window.state = {json.dumps({'list': ITEMS})};</script>"
    )
    assert (found.script, found.rows) == ('//script[contains(., "window.state")]', ROWS)


def test_json_ld_is_offered_and_broken_scripts_are_not():
    html = """<script type="application/ld+json">{"@type": "Product", "name": "tea"}</script>
    <script type="application/json">{"cut": </script>"""
    (found,) = find_embedded(Page("", html))
    assert (found.linked_data, found.data["name"]) == (True, "tea")
