"""A Griffe extension, which reads docstrings as Python has them once shared entries are filled in.

Griffe would also give all of numpydoc's `a, b, c` the type and default of `a`.
"""

import re
from importlib import import_module
from inspect import cleandoc

import griffe

SHARED_ENTRY = re.compile(r"^(\w+(?:, \w+)+)\n((?: {4}.*\n)*)", re.MULTILINE)


def one_entry_each(shared):
    return "".join(f"{name}\n{shared[2]}" for name in shared[1].split(", "))


def completed(obj):
    found = import_module(obj.module.path)
    for name in obj.path.removeprefix(f"{obj.module.path}.").split("."):
        found = getattr(found, name, None)
    return found and cleandoc(found.__doc__ or "")


class SplitSharedEntries(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            if obj.path.startswith("deapclust.") and getattr(obj, "decorators", None):
                obj.docstring.value = completed(obj) or obj.docstring.value
            obj.docstring.value = SHARED_ENTRY.sub(one_entry_each, obj.docstring.value + "\n")
