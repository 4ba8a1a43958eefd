"""The long fault run. Exits 1 if anything was lost, doubled, stuck or slow to resume."""

import argparse
import json
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.faults import mishaps, namespaces, upgrading
from tests.faults.cluster import ClusterStack
from tests.faults.harness import Plan, run
from tests.support.stack import WITHOUT_MODEL, Stack

say = partial(print, file=sys.stderr, flush=True)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in (
        "seed",
        "images",
        "kills",
        "at_once",
        "pauses",
        "power_cuts",
        "stalls",
        "full_disks",
    ):
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=getattr(Plan, name))
    parser.add_argument("--failovers", type=int, default=0, help="Run on Redis Cluster.")
    parser.add_argument("--cuts", type=int, default=0, help="And in network namespaces. As root.")
    parser.add_argument("--takeovers", type=int, default=0, help="Run with three searchers.")
    parser.add_argument("--upgrade-kills", type=int, default=4, help="While format 1 is upgraded.")
    parser.add_argument("--model", action="store_true", help="Run the model too.")
    parser.add_argument(
        "--no-sweep", action="store_true", help="Leases never end. Expect a failure."
    )
    options = parser.parse_args()
    if options.cuts and not namespaces.is_possible():
        parser.error("--cuts needs Linux, root, and the `ip` command of iproute2.")
    return vars(options)


def main():
    options = parse_options()
    settings = {"stall_seconds": 10}
    if not options.pop("model"):
        settings["descriptors"] = WITHOUT_MODEL
    if options.pop("no_sweep"):
        settings["lease_seconds"] = 10**9

    kind = ClusterStack if options["failovers"] else Stack
    kind = namespaces.NamespaceStack if options["cuts"] else kind
    if kind is not Stack:
        options["power_cuts"] = options["full_disks"] = 0  # the launcher sees to one Redis alone
    workers = ["--extractors=2", f"--searchers={3 if options['takeovers'] else 2}"]
    if options["takeovers"]:
        settings["searchers_per_collection"] = 1  # so that no other has it loaded already

    folder, began = Path(tempfile.mkdtemp(prefix="lookalike-faults-")), time.monotonic()
    upgrade, violations = {}, []
    if kills := options.pop("upgrade_kills"):
        images, seed = min(options["images"], 1_000 * (kills + 1)), options["seed"]
        upgrade["upgrade kills"], violations = upgrading.run(
            folder / "old", images, kills, seed, say
        )
    (disk := folder / "disk").mkdir()
    with ExitStack() as held:
        try:
            if options["full_disks"]:
                held.enter_context(mishaps.small_disk(disk, 600 + options["images"] // 10))
                held.callback(shutil.copytree, disk / "data/logs", folder / "logs")
        except mishaps.NoSmallDisk as cause:
            say(f"No disk is filled in this run. {cause}")
            options["full_disks"] = 0
        with kind(disk / "data", *workers, **settings) as stack:
            outcome = run(stack, Plan(**options), say)
    print(
        json.dumps(
            outcome.figures() | upgrade | {"seconds": round(time.monotonic() - began)}, indent=2
        )
    )
    if violations := [*(f"upgrade: {it}" for it in violations), *outcome.violations]:
        say(*violations[:20], f"FAILED. The logs are in {folder}", sep="\n")
        raise SystemExit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
