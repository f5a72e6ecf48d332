"""conda-forge builds Python for old kernels, without the two pidfd calls that support.mount uses. This adds them."""

import ctypes
import os
import signal

SYS_PIDFD_SEND_SIGNAL, SYS_PIDFD_OPEN = 424, 434


def _syscall(*arguments: int) -> int:
    result = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


vars(os).setdefault("pidfd_open", lambda pid: _syscall(SYS_PIDFD_OPEN, pid, 0))
vars(signal).setdefault("pidfd_send_signal", lambda fd, number: _syscall(SYS_PIDFD_SEND_SIGNAL, fd, number, 0, 0))
