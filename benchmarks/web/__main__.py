"""`python -m benchmarks.web` times fetching. With `serve FOLDER` it serves the advisories."""

import argparse
from pathlib import Path

from benchmarks.web import advisories, fetching
from sac_web.providers import PROVIDERS

parser = argparse.ArgumentParser(prog="python -m benchmarks.web", description=__doc__)
commands = parser.add_subparsers(dest="command")
serve = commands.add_parser("serve", help="serve the advisories as a web, until Ctrl-C")
serve.add_argument("folder", type=Path, help="for the settings, the inventory and its answer")
serve.add_argument("--provider", choices=PROVIDERS, default="perplexity")
arguments = parser.parse_args()
if arguments.command:
    advisories.serve(arguments.folder.resolve(), arguments.provider)
else:
    fetching.main()
