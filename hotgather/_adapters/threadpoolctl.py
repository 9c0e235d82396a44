"""Lets threadpoolctl see and limit our pool.

It has no entry points, so a library must register with it.
"""

from hotgather._ext import threads


def join(version: str) -> None:
    try:
        from threadpoolctl import LibController, register
    except ImportError:  # it is not installed
        return

    class Controller(LibController):  # type: ignore[misc]
        user_api = internal_api = "hotgather"
        # threadpoolctl looks for our pool among the loaded shared libraries.
        filename_prefixes = ("pool.",)
        check_symbols = ("PyInit_pool",)

        def get_num_threads(self) -> int:
            return threads.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            # Other libraries get the same limit, and some read one below 1 as "your default".
            if num_threads >= 1:
                threads.set_num_threads(num_threads)

        def get_version(self) -> str:
            return version

    register(Controller)
