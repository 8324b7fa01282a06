import logging
import re

from support.sites import Reply

import windrow


def test_every_request_has_a_line_without_its_credentials(flows, serve):
    site = serve(
        {
            "/a": Reply("", 302, {"location": "/b?access_token=from-the-site"}),
            "/b": [Reply("busy", 500), "<h1>B</h1>"],
        }
    )
    windrow.set_secret("KEY", "s3cret/key", workspace=flows.folder)
    flows.write(f'- urls: ["{site.url}/a?k=${{secret.KEY}}"]\n- fetch: {{backoff: 0.01}}')
    log = flows.cli("--debug", "run", "flow.yaml").stderr
    first, second = "/a?k=${secret.KEY} -> 302, 0 B", "/b?access_token=*** -> "
    assert re.findall(rf"fetch: GET {site.url}(.*), \d+ ms", log) == [
        "/robots.txt -> 404, 9 B",
        *(first, f"{second}500, 4 B"),
        *(first, f"{second}200, 10 B"),
    ]
    assert "GET" not in flows.cli("run", "flow.yaml").stderr


def test_python_gets_the_lines_with_the_cause_of_a_failure(flows, serve, caplog):
    site = serve({"/": Reply("x" * 2000)})
    with caplog.at_level(logging.DEBUG, "windrow.requests"):
        result = flows.run(f'- urls: ["{site.url}/"]\n- fetch: {{robots: false, timeout: 5, max_mb: 0.001}}')
    (line,) = caplog.messages
    assert line.startswith(f"fetch: GET {site.url}/ -> ")
    assert line.partition(" -> ")[2].rpartition(", ")[0] in result.failures()[0].cause
