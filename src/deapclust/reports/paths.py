"""Keeping local folders out of a page that is passed on."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

_OPTION = re.compile(r"^--[\w-]+=")


def without_folders(command: str, notes: Iterable[str]) -> tuple[str, list[str]]:
    """Name each file of a shell command without its folder, there and in the notes."""
    notes = list(notes)
    try:
        words = shlex.split(command)
    except ValueError:  # not a shell command
        return command, notes
    for word in sorted(words, key=len, reverse=True):
        if _is_in_folder(path := _OPTION.sub("", word)):
            name = Path(path).name
            command = command.replace(shlex.quote(word), shlex.quote(word.replace(path, name)))
            command, *notes = (text.replace(path, name) for text in (command, *notes))
    return command, notes


def _is_in_folder(word: str) -> bool:
    """A column's name may hold a slash too, as km/h does."""
    path = Path(word)
    has_folder = path.parent not in (path, Path(), Path("/dev"))
    # Unlike Path.is_dir, this takes a word that is too long for a name.
    return has_folder and os.path.isdir(path.parent)  # noqa: PTH112
