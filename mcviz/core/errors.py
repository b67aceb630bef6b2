"""The errors that users are meant to read. Each message is one line that names the cause."""


class InputError(ValueError):
    """A value, name or file that mcviz cannot use. `position` points into typed text, where known."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


class TraceFull(InputError):
    """More steps were asked for than fit in the trace's memory budget."""
