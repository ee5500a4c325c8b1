"""`livechat` as a process."""

import atexit
import gc

from livechat import cli


def main() -> None:
    # Or Python would search all the modules for garbage as it exits, a sixth of a command's time.
    atexit.register(gc.freeze)
    cli.main(prog_name="livechat")


if __name__ == "__main__":
    main()
