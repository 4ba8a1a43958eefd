"""With this folder on PYTHONPATH, a worker's decoder is fatal for a file that begins with POISON.

It hangs the first time, holding the interpreter's lock, and crashes after that.
"""

import ctypes
import os
import resource
import sys
from pathlib import Path

worker = sys.orig_argv[-1]
if worker in ("lookalike_extractor", "lookalike_searcher"):
    from lookalike import imaging

    sound_decode = imaging.decode

    def decode(source, *arguments, **options):
        if source.read(6) == b"POISON":
            with (Path(os.environ["LOOKALIKE_DATA"]) / f"{worker}.poisoned").open("a") as notes:
                first = notes.tell() == 0
                notes.write("hung\n" if first else "crashed\n")
            if first:
                ctypes.PyDLL(None).sleep(1_000)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.abort()
        source.seek(0)
        return sound_decode(source, *arguments, **options)

    imaging.decode = decode
