"""`make bench`: figures through a running service, each beside its baseline in the same run."""

import argparse
import os
import platform
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks import (
    audit,
    copy_search,
    crowd,
    duplicates,
    features,
    finding,
    folders,
    metadata,
    quality,
    recall,
    regions,
    scale,
    speed,
    stored_files,
    suggesting,
    tagging,
)
from tests.benchmarks.bench import Bench

WITHOUT_DATA = {
    "import": speed.imports,
    "in-place": speed.in_place,
    "room": folders.room,
    "scans": folders.scans,
    "papers": speed.papers,
    "suggestions": suggesting.suggestions,
    "query": speed.queries,
    "extractors": speed.extractors,
    "backups": stored_files.backups,
}
PARTS = WITHOUT_DATA | {
    "quality": quality.retrieval,
    "relevance": finding.relevance,
    "batches": finding.batches,
    "tagging": tagging.tagging,
    "fp32": quality.against_fp32,
    "copies": copy_search.copies,
    "copy-times": copy_search.copy_times,
    "pairs": duplicates.pairs,
    "duplicates": duplicates.full_run,
    "arrivals": duplicates.arrivals,
    "crowd": crowd.crowd,
    "audit": audit.audit,
    "audit-scale": audit.audit_scale,
    "regions": regions.regions,
    "footprint": speed.footprint,
    "features": features.features,
    "files": stored_files.stored_files,
    "facts": metadata.facts,
    "metadata": metadata.costs,
    "scale": scale.scale,
    "filters": finding.filters,
    "restart": scale.restart,
    "index": scale.index,
    "recall": recall.recall,
}


def cpu_name():
    info = Path("/proc/cpuinfo")
    if not info.exists() or not (name := re.search(r"model name\s*: (.*)", info.read_text())):
        return platform.processor() or platform.machine()
    flags = [flag for flag in ("avx2", "avx512_vnni", "avx_vnni") if f" {flag}" in info.read_text()]
    return f"{name[1]} ({', '.join(flags)})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, help="the data sets; without it, drawn pictures")
    parser.add_argument("--work", type=Path, help="keep the stacks here, to skip their imports")
    parser.add_argument("--million", type=int, default=1_000_000, help="the large size")
    parser.add_argument("--earlier", type=Path, help="a checkout of version 0.1, to compare with")
    options = parser.parse_args()
    available = PARTS if options.data else WITHOUT_DATA
    if unknown := set(options.parts) - set(available):
        parser.error(f"unknown, or in need of --data: {', '.join(unknown)}")
    print(f"{os.cpu_count()} cores of {cpu_name()}")
    with ExitStack() as cleanup:
        work = options.work or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(options.data, work, options.million, options.earlier)
        cleanup.callback(bench.stop)
        for part in options.parts or available:
            print(f"\n{part}", flush=True)
            available[part](bench)


main()
