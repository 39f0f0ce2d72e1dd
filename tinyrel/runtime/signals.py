"""The signals that ask a process to stop. Only the command and its own workers handle them."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Windows has neither SIGHUP nor signal masks.
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_HAS_MASKS = hasattr(signal, "pthread_sigmask")


def handle_stop_signals(handler: Callable[[int, object], None] | signal.Handlers) -> None:
    """Handle Ctrl-C, SIGTERM and a closed terminal. What `nohup` or a shell ignores stays so."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)
    if _HAS_MASKS:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


@contextmanager
def ctrl_c_held() -> Iterator[None]:
    """A process started in this block does not see Ctrl-C until it calls `handle_stop_signals`.

    Otherwise Ctrl-C would print a traceback from each worker that is still importing.
    """
    if not _HAS_MASKS:
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
