"""The `wikic` program starts here, and sets up its process before it imports anything else."""

import gc
import io
import signal
import sys


def main() -> None:
    """Run the command line."""
    # A build makes millions of objects and almost no cycles, so frequent collections would find nothing.
    gc.set_threshold(200_000, 20, 20)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `timeout` and CI end a run as Ctrl-C does
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's encoding lacks most of the world's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from wikic.cli import wikic  # imported here, so that Ctrl-C while click loads shows no traceback

        wikic(prog_name="wikic")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()  # skips the last collections, as Python shuts down


if __name__ == "__main__":
    main()
