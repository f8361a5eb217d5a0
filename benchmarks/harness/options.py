"""The command line of a benchmark that is driven by a simulated fleet."""

import argparse

from tests.support.load import Load


def load_from_arguments(description: str | None, default: Load) -> Load:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--devices", type=int, default=default.devices, help="size of the fleet")
    parser.add_argument("--days", type=int, default=default.days, help="days of event time")
    parser.add_argument(
        "--interval", type=int, default=default.interval, help="minutes between readings"
    )
    return Load(**vars(parser.parse_args()))
