"""Ending the command at once on Ctrl-C.

A KeyboardInterrupt would wait for a running kernel, and imports and the compiler may swallow it
or turn it into another error. So a thread of its own ends the process, as a kill would. Stores
and files are written so as to survive that.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

import psutil

from deapclust._base.interrupts import remove_drafts

_STANDARD_ERROR = 2


def exit_on_interrupt(status: int) -> None:
    """From now on, Ctrl-C ends this process. Only a program's entry point may call this."""
    # joblib's tracker frees what a killed process held. It need not warn of doing so.
    sys.warnoptions.append("ignore:resource_tracker")
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return  # a shell has its background jobs ignore Ctrl-C
    receiver, sender = socket.socketpair()
    sender.setblocking(False)

    def stand_still(*_: object) -> None:
        sender.send(bytes([signal.SIGINT]))  # in case a library has taken the wake-up over
        threading.Event().wait()

    threading.Thread(target=_exit_when_woken, args=(receiver, status), daemon=True).start()
    signal.signal(signal.SIGINT, stand_still)
    signal.set_wakeup_fd(sender.fileno())


def _exit_when_woken(receiver: socket.socket, status: int) -> None:
    while receiver.recv(1) != bytes([signal.SIGINT]):
        pass
    try:
        remove_drafts()
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                child.terminate()
        past_the_progress_bar = b"\n" if os.isatty(_STANDARD_ERROR) else b""
        os.write(_STANDARD_ERROR, past_the_progress_bar + b"deapclust: interrupted\n")
    finally:
        os._exit(status)
