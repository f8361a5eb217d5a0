"""Run every benchmark, or the one named, which takes the remaining arguments."""

import argparse
import pkgutil
import subprocess
import sys
from pathlib import Path


def topics() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return [each.name for each in modules if not each.ispkg and not each.name.startswith("_")]


def run(topic: str, arguments: list[str]) -> int:
    print(f"\n== {topic} ==", flush=True)
    # A process for each topic, so that none inherits another's imports or heap.
    return subprocess.call([sys.executable, "-m", f"benchmarks.{topic}", *arguments])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topic", nargs="?", choices=topics())
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    # The headline comparison comes first.
    everything = sorted(topics(), key=lambda topic: topic != "worker")
    chosen = [options.topic] if options.topic else everything
    if failed := [topic for topic in chosen if run(topic, options.arguments)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
