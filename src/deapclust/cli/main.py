"""The entry point. It imports next to nothing until it is ready for Ctrl-C."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Without `argv` it is the process's own, and takes charge of Ctrl-C."""
    try:
        if argv is None:
            from deapclust.cli.interrupts import exit_on_interrupt

            exit_on_interrupt(INTERRUPTED)
            atexit.register(gc.freeze)  # the last collection would take a tenth of a short command
        return _run(list(sys.argv[1:] if argv is None else argv), argv is None)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)


def _run(words: list[str], owns_process: bool) -> int:
    from argparse import Namespace

    from deapclust._base.errors import InputError
    from deapclust._base.process_state import without_collection
    from deapclust.cli.arguments import build_parser

    arguments = build_parser().parse_args(words, Namespace(words=words))
    try:
        # Heavy imports wait until the arguments are known to be good.
        with without_collection():
            command = import_module(f"deapclust.cli.{arguments.command}")
            if owns_process:
                gc.freeze()
        if arguments.command == "study" or not arguments.plugin:  # a study loads them with its own
            return int(command.run(arguments) or 0)
        from deapclust.plugins.loading import plugins_loaded

        with plugins_loaded(arguments.plugin):
            return int(command.run(arguments) or 0)
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    except MemoryError:
        return _fail("out of memory; use fewer rows, columns or clusters", BAD_INPUT)
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python must not flush to it again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED


def _fail(message: str, status: int) -> int:
    print(f"deapclust: {message}", file=sys.stderr)
    return status
