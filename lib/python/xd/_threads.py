"""Lets threadpoolctl find xd and limit its threads."""

from . import _xd

_MAX_THREADS = 1024


def register() -> None:
    """Add xd to the libraries that threadpoolctl knows, if version 3.2 or later of it is installed."""
    try:
        from threadpoolctl import LibController, register
    except ImportError:
        return

    class Controller(LibController):  # type: ignore[misc]  # threadpoolctl has no annotations
        user_api = "blas"
        internal_api = "xd"
        filename_prefixes = ("_xd.", "libxd.so")  # the second is behind a preloaded drop-in BLAS
        check_symbols = ("xd_set_num_threads",)

        def get_num_threads(self) -> int:
            return int(self.dynlib.xd_get_num_threads())

        def set_num_threads(self, num_threads: int) -> None:
            self.dynlib.xd_set_num_threads(min(num_threads, _MAX_THREADS))

        def get_version(self) -> str | None:
            return _xd.version if self.prefix == "_xd." else None

    register(Controller)
