"""A lock that a forked child does not wait on for ever."""

import os
import threading
import weakref


class SpaceLock:
    """A fork copies the solver's state in mid-step, without the thread that would finish it. The child is told so."""

    def __init__(self) -> None:
        self._lock, self._is_orphaned = threading.RLock(), False
        _locks.add(self)

    def __enter__(self) -> None:
        if self._is_orphaned:
            raise RuntimeError(
                "this process was forked while another thread used the space; "
                "pass the space to the child as a pickle, or start it with 'spawn'"
            )
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def notice_fork(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._is_orphaned = True


_locks: weakref.WeakSet[SpaceLock] = weakref.WeakSet()


def _notice_fork() -> None:
    for lock in _locks:
        lock.notice_fork()


os.register_at_fork(after_in_child=_notice_fork)
