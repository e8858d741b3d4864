"""Where the `wikic` program starts: the process is set up before anything else is imported."""

import gc
import signal
import sys


def main() -> None:
    # A build makes millions of objects and almost no cycles, so frequent collections would find nothing.
    gc.set_threshold(200_000, 20, 20)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `timeout` and CI end a run as Ctrl-C does
    try:
        from wikic.cli import wikic

        wikic(prog_name="wikic")
    except KeyboardInterrupt:  # during that import; a command says for itself what an interruption means
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()  # and so would the last ones, as Python shuts down


if __name__ == "__main__":
    main()
