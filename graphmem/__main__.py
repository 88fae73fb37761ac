"""The entry point of the `graphmem` command."""

import gc


def main() -> None:
    # Most of a short command's time is imports, whose objects are not worth the collector's passes.
    gc.disable()
    from graphmem.interfaces.cli import run

    try:
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
