"""Starts the `pentad` command that this package carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and a program that `pentad run` starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    command = str(Path(__file__).parent / "bin" / "pentad")
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
