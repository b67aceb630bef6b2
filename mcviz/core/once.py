"""Keeping what a method returns."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def once(method: F) -> F:
    """Keep its results in its object's `results`. Python 3.11's `cached_property` would make all threads take turns."""

    @wraps(method)
    def remembering(self: Any, *arguments: object) -> Any:
        if (key := (method.__name__, *arguments)) not in self.results:
            self.results[key] = method(self, *arguments)
        return self.results[key]

    return cast(F, remembering)
