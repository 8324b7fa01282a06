"""A crawl of any listing has every record or is not complete, and is complete whenever the site is healthy.

WINDROW_EXAMPLES=20 tries twenty times as many listings.
"""

import os

import pytest
from support.listings import Listing

import windrow

QUICK = "http: {per_host: 4, retries: 1, backoff: 0.001}"


@pytest.mark.parametrize("seed", range(30 * int(os.environ.get("WINDROW_EXAMPLES", 1))))
def test_a_run_is_whole_or_says_that_it_is_not(flows, serve, seed):
    listing = Listing.drawn(seed)
    flow = flows.write(listing.steps(serve({"/list": listing}).url), top=QUICK)

    def require_whole(result):
        assert (result.status, result.failures(), result.warnings) == ("complete", [], []), listing
        assert not listing.missing_from(result), listing

    # A site that counts its records needs no earlier run to be judged.
    if not (listing.fault and listing.count in ("total", "results", "range")):
        require_whole(windrow.run(flow))
    if listing.fault and listing.leaves_evidence:
        listing.broken = True
        result = windrow.run(flow)
        if listing.missing_from(result):
            assert (result.status, result.verdict) in {("incomplete", "missing"), ("incomplete", "wrong")}, (
                listing
            )
            listing.broken = False
            require_whole(windrow.retry(flow))
