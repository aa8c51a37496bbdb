"""How every per-frame loop is compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# No other fast-math licence: with those, a loop rounds differently according to where its arrays lie in memory.
_FAST_MATH = {"contract"}
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
_INLINED_OPTIONS: dict[str, Any] = _OPTIONS | {"forceinline": True, "_nrt": False}


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and cache the machine code on disk."""
    return cast(Function, numba.njit(function, **_OPTIONS))


def inlined(function: Function) -> Function:
    """For a helper of a per-frame loop that makes no arrays: it skips Numba's reference counting, its main cost."""
    return cast(Function, numba.njit(function, **_INLINED_OPTIONS))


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
