"""Why a page could not be had."""


class FetchFailure(Exception):
    def __init__(self, cause: str, *, transient: bool = False, pause: float | None = None) -> None:
        """`transient` failures are tried again. With `pause`, the whole host is slowed down first."""
        super().__init__(cause)
        self.transient = transient or pause is not None
        self.pause = pause


class PageFault(Exception):
    """A step that reads pages refuses this one."""
