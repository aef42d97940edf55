"""numpydoc entries that many functions share, written once."""

import re
from collections.abc import Callable
from inspect import cleandoc, signature
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^\**(\w+).*(?:\n(?: .*)?$)*", re.MULTILINE)


def shared_entries(text: str) -> Callable[[Function], Function]:
    """A decorator that completes a docstring from the numpydoc sections in `text`.

    It adds the entry of each parameter that has none, and each section that is lacking.
    """

    def complete(function: Function) -> Function:
        _, shared = _sections(text)
        summary, own = _sections(function.__doc__ or "")
        entries = _entries(shared) | _entries(own)
        described = (entries[name] for name in signature(function).parameters if name in entries)
        sections = {"Parameters": "", "Returns": ""} | shared | own
        sections["Parameters"] = "\n".join(described)
        parts = (f"{name}\n{'-' * len(name)}\n{body}" for name, body in sections.items() if body)
        function.__doc__ = "\n\n".join([summary, *parts])
        return function

    return complete


def _sections(docstring: str) -> tuple[str, dict[str, str]]:
    summary, *rest = (part.rstrip() for part in _HEADING.split(cleandoc(docstring)))
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))


def _entries(sections: dict[str, str]) -> dict[str, str]:
    return {one[1]: one[0].rstrip() for one in _ENTRY.finditer(sections.get("Parameters", ""))}
