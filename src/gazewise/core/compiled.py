"""How every per-frame loop is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# No other fast-math licence: with those, a loop rounds differently according to where its arrays lie in memory.
_FAST_MATH = {"contract"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
_INLINED_OPTIONS: dict[str, Any] = _OPTIONS | {"forceinline": True, "_nrt": False}


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and cache the machine code on disk."""
    return _cached(function, _OPTIONS)


def inlined(function: Function) -> Function:
    """For a helper of a per-frame loop that makes no arrays: it skips Numba's reference counting, its main cost."""
    return _cached(function, _INLINED_OPTIONS)


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher: Any = numba.njit(function, **options)
    with suppress(RuntimeError):  # there is no folder to write to, so every run compiles
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


class _ForgivingCache(FunctionCache):
    """A cache only saves time, so no fault of its own may stop a run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged file fails in many ways
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # the disk is full, or a damaged index cannot be replaced
            super().save_overload(sig, data)


class _CompileNotice(event.Listener):
    """Explains the first run's wait, once."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("gazewise"):
            self.said = True
            logging.getLogger("gazewise").warning("Compiling for this machine; later runs skip this wait.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
