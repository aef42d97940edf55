"""Notes that quote a user's file. The summary shows the quotes; a page, which travels, does not."""

from collections.abc import Iterable


class Quoting(str):
    plain: str

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.plain,)  # a pickle travels too


def quoting(note: str, plain: str) -> str:
    """`note`, with what a page says in its place."""
    quoted = Quoting(note)
    quoted.plain = plain
    return quoted


def with_examples(statement: str, examples: str) -> str:
    return quoting(f"{statement}: {examples}.", f"{statement}.")


def unquoted(note: str) -> str:
    return note.plain if isinstance(note, Quoting) else note


def notes_on(source: object, notes: Iterable[str]) -> list[str]:
    return [quoting(f"{source}: {note}", f"{source}: {unquoted(note)}") for note in notes]
