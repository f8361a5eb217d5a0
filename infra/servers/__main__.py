"""`make up`, `make down` and `make wipe`: one pair of servers for the current folder."""

import argparse
import sys
from pathlib import Path

from infra.servers import UnavailableError
from infra.servers.stack import Stack


def main() -> None:
    actions = {"up": Stack.up, "down": Stack.down, "wipe": Stack.wipe}
    parser = argparse.ArgumentParser(prog="python -m infra.servers", description=__doc__)
    parser.add_argument("action", choices=actions)
    action = actions[parser.parse_args().action]
    try:
        action(Stack(Path.cwd()))
    except UnavailableError as error:
        sys.exit(f"Cannot run the servers here: {error}")


if __name__ == "__main__":
    main()
