"""The browser as the last resort of a `fetch` whose pager only it can turn."""

from msgspec.structs import replace

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web.browser.program import find_browser
from windrow.web.messages import FetchSpec, Recipe, Task
from windrow.web.visitors.turning import cannot_turn

# In place of the step's own visitor, with what `browse` would give it by default.
_VISITOR: Recipe = "windrow.web.browser.visitor:BrowserVisitor", []
_SCRIPT = {"url": "", "actions": [], "patience": 3, "block": []}


def browser_spec(spec: FetchSpec, task: Task) -> FetchSpec:
    """Raises FetchFailure if a browser would not help, or there is none."""
    if (task.turn and task.turn.hopeless) or spec.hooks:
        raise cannot_turn(
            tr(
                'a script loads it. Find the request with "windrow discover", or use "browse" with "actions"',
                "下一页由脚本加载。请用“windrow discover”查找数据接口，或改用“browse”及其“actions”",
            )
        )
    try:
        find_browser()
    except WindrowError as error:
        raise cannot_turn(tr(f"it takes a browser. {error}", f"需要使用浏览器。{error}")) from None
    script = _SCRIPT | {"delay": spec.delay}
    return replace(spec, visitor=_VISITOR, method="GET", form=None, body=None, json=script)
