"""A Griffe extension. It would give all of numpydoc's `a, b, c` the type and default of `a`."""

import re

import griffe

SHARED_ENTRY = re.compile(r"^(\w+(?:, \w+)+)\n((?: {4}.*\n)*)", re.MULTILINE)


def one_entry_each(shared):
    return "".join(f"{name}\n{shared[2]}" for name in shared[1].split(", "))


class SplitSharedEntries(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = SHARED_ENTRY.sub(one_entry_each, obj.docstring.value + "\n")
