"""The process-wide settings under which scikit-learn and SciPy do their fitting."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock, _settings, _users = threading.Lock(), ExitStack(), [0]


@contextmanager
def scikit_learn() -> Iterator[None]:
    """Hide scikit-learn's warnings, and keep BLAS to one thread so that its sums do not depend on the cores.

    Both settings belong to the whole process, so the first thread in sets them and the last one out restores them.
    """
    import sklearn.utils  # noqa: F401 - loads the libraries that are to be limited
    from threadpoolctl import threadpool_limits

    with _lock:
        if not _users[0]:
            _settings.enter_context(threadpool_limits(1, "blas"))
            _settings.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module=r"sklearn\.")
            # scikit-learn's network turns Ctrl-C into this warning, and carries on.
            warnings.filterwarnings("error", "Training interrupted by user")
        _users[0] += 1
    try:
        yield
    except UserWarning as warning:
        raise warning.__context__ or warning from None
    finally:
        with _lock:
            _users[0] -= 1
            if not _users[0]:
                _settings.close()
