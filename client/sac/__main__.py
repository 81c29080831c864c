"""Starts the `sac` command. Ctrl-C gives one line, even while its imports are loading."""

import sys


def main() -> None:
    try:
        from sac import command

        command.main()
    except KeyboardInterrupt:
        sys.exit("error: Interrupted.")


if __name__ == "__main__":
    main()
