"""The entry point, which sets up the process. It imports nothing slow until signals are handled."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from threading import Timer
from types import FrameType
from typing import NoReturn

from splitcli.util.signals import STOP_SIGNALS

_RETRY_SECONDS = 0.01


def _stop(number: int, frame: FrameType | None) -> None:
    """Unwind, so that temporary files go, and let nothing interrupt that."""
    if _is_importing(frame):
        # A library that is loading may swallow an exception, or turn it into an ImportError.
        Timer(_RETRY_SECONDS, os.kill, (os.getpid(), number)).start()
        return
    for other in STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def main() -> NoReturn:
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    # Nothing here multiplies matrices, and starting that library's threads takes a while.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing pandas makes many objects and no garbage.
    gc.set_threshold(200_000, 20, 100)
    # Once glibc has freed a block this large, it reuses smaller ones and does not map each anew.
    bytes(1 << 24)
    # Under PYTHONUNBUFFERED, a write may take only part of its bytes and raise nothing.
    if (out := sys.stdout) is not None and isinstance(out.buffer, io.RawIOBase):
        sys.stdout = open(out.fileno(), "w", 1, out.encoding, out.errors, closefd=False)  # noqa: SIM115
    from splitcli.cli.app import run

    status = run(sys.argv[1:])
    # Tearing pandas down takes a tenth of a short run. Only a cluster leaves anything to wait for.
    if "distributed" not in sys.modules and not sys.gettrace():
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
