"""Compiling kernels with Numba on first use, and keeping the machine code between runs.

Numba's own cache misses an edit to a callee in another file, is unusable in a read-only folder, shares one index
between racing processes, and imports the whole compiler to load one function. So each compiled kernel is kept
here as one file, named by everything that it was compiled from.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from wenlei.atomic import replacing
from wenlei.errors import OutputError
from wenlei.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

_kernel_modules: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and checks no bounds."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    compiled._cache = _KernelCache(function)
    _kernel_modules.add(function.__module__)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It must not allocate, and so skips reference counting."""
    _kernel_modules.add(function.__module__)
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation for kernels directly in LLVM."""
    _kernel_modules.add(function.__module__)
    return cast(Callable[..., Any], numba.extending.intrinsic(function))


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("WENLEI_CACHE") or user_cache_path("wenlei", appauthor=False))


@cache
def _source_digest(module_name: str) -> str:
    """A digest of a module's source and constants, and of every module whose compiled functions it imports."""
    module = sys.modules[module_name]
    origins = {
        getattr(value, "__module__", None) or getattr(value, "__name__", None) for value in vars(module).values()
    }
    callees = sorted((_kernel_modules | {__name__}) & origins - {module_name})
    constants = [value for value in vars(module).values() if isinstance(value, int | float)]  # some are imported
    source = Path(str(module.__file__)).read_bytes() + repr(constants).encode()
    return hashlib.sha256(source + "".join(map(_source_digest, callees)).encode()).hexdigest()


@cache
def _announce_compiling() -> None:
    log.info("Compiling for this processor. This happens once, and takes some seconds.")


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _path(self, signature: Any, codegen: Any) -> Path:
        source = _source_digest(self._function.__module__)
        origin = (
            source,
            str(signature),
            codegen.magic_tuple(),
            numba.__version__,
            sys.version,
            numba.config.BOUNDSCHECK,
        )
        return cache_folder() / f"{self._function.__name__}-{hashlib.sha256(repr(origin).encode()).hexdigest()[:32]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            payload = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.codegen)
        with suppress(OSError, OutputError):  # with nowhere to write, the next run compiles again
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(serialize.dumps(result._reduce()))
