"""Why a page could not be had."""


class FetchFailure(Exception):
    def __init__(
        self, cause: str, *, transient: bool = False, pause: float | None = None, down: bool = False
    ) -> None:
        """`transient` failures are tried again. With `pause`, the whole host is slowed down first.

        `down` says that a host that is down fails in this way.
        """
        super().__init__(cause)
        self.transient = transient or pause is not None
        self.pause = pause
        self.down = down


class ProxyFailure(FetchFailure):
    """The proxy failed, and the site never saw the request."""


class Untrusted(FetchFailure):
    """The site's certificate was refused, and the request was not sent."""


class Forbidden(FetchFailure):
    """robots.txt forbids the page."""


class EndlessRedirects(FetchFailure):
    pass


class PageFault(Exception):
    """A step that reads pages refuses this one."""
