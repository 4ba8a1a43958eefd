"""The long fault run. Exits 1 if anything was lost, doubled, stuck or slow to resume."""

import argparse
import json
import shutil
import sys
import tempfile
import time
from functools import partial

from tests.faults.harness import Plan, run
from tests.support.stack import WITHOUT_MODEL, Stack


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("seed", "images", "kills", "pauses"):
        parser.add_argument(f"--{name}", type=int, default=getattr(Plan, name))
    parser.add_argument(
        "--no-sweep", action="store_true", help="Leases never end. Expect a failure."
    )
    options = vars(parser.parse_args())
    settings = {"lease_seconds": 10**9} if options.pop("no_sweep") else {}

    data, began = tempfile.mkdtemp(prefix="lookalike-faults-"), time.monotonic()
    say = partial(print, file=sys.stderr, flush=True)
    workers = ("--extractors", "2", "--searchers", "2")
    with Stack(data, *workers, descriptors=WITHOUT_MODEL, **settings) as stack:
        outcome = run(stack, Plan(**options), say)
    print(json.dumps(outcome.figures() | {"seconds": round(time.monotonic() - began)}, indent=2))
    if outcome.violations:
        say(*outcome.violations[:20], f"FAILED. The data and logs are in {data}", sep="\n")
        raise SystemExit(1)
    shutil.rmtree(data)


if __name__ == "__main__":
    main()
