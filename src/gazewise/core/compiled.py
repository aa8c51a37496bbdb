"""How every per-frame loop is compiled."""

import logging
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# No other fast-math licence: with those, a loop rounds differently according to where its arrays lie in memory.
_FAST_MATH = {"contract"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED_OPTIONS: dict[str, Any] = _OPTIONS | {"forceinline": True, "_nrt": False}


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and cache the machine code on disk."""
    return _cached(function, _OPTIONS)


def inlined(function: Function) -> Function:
    """For a helper of a per-frame loop that makes no arrays: it skips Numba's reference counting, its main cost."""
    for_python = _cached(function, _INLINED_OPTIONS)
    helper = wraps(function)(lambda *arguments: for_python(*arguments))
    # Loops get a version of their own, which compiles sooner: it needs no entry from Python and no place in the cache.
    overload(helper, jit_options=cast(Any, _INLINED_OPTIONS), strict=False)(lambda *types: function)
    return cast(Function, helper)


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher: Any = numba.njit(function, **options)
    with suppress(RuntimeError, OSError):  # with no folder to write to, or no source to read, every run compiles
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


@cache
def _sources(path: Path) -> dict[Path, int]:
    """A checksum of this file, and of each of ours that it imports, however indirectly."""
    text = path.read_bytes()
    found = {path: zlib.crc32(text)}
    for module in re.findall(rb"^from (gazewise\.\S+) import", text, re.MULTILINE):
        imported = Path(__file__).parents[2].joinpath(*module.decode().split("."))
        found |= _sources(imported / "__init__.py" if imported.is_dir() else imported.with_suffix(".py"))
    return found


class _ForgivingCache(FunctionCache):
    """A cache only saves time, so no fault of its own may stop a run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba notices an edit to a function's own file, but not to the files whose code and constants it takes in.
        self._cache_file._source_stamp = tuple(_sources(Path(function.__code__.co_filename)).values())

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
