"""The one way that a function becomes a Numba kernel.

Kernels are serial and release the GIL: Numba's thread pool would make sums depend on the number of
threads. Numba's cache watches only the file that defines a kernel, so a kernel calls only kernels
of its own file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, with ``numba.njit``'s options, and cache on disk where possible."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # Numba raises where neither the package folder nor HOME can be written.
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        return cast(Function, dispatcher)

    return decorate
