import struct
import subprocess
import sys
import threading

import pytest
from PIL import Image

from lookalike import limits
from lookalike.errors import TooLarge
from lookalike.imaging.memory import Allowance
from tests.unit.imaging.samples import read, save

UNDER_A_CAP = """
import io, resource, sys
import psutil
from lookalike.errors import LookalikeError
from lookalike.imaging import decode
files = [open(path, "rb").read() for path in sys.argv[1:]]
for data in files:
    decode(io.BytesIO(data))
for data in files:
    cap = psutil.Process().memory_info().vms + (4 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (cap, resource.RLIM_INFINITY))
    try:
        decode(io.BytesIO(data))
    except LookalikeError as error:
        print(error)
"""


def flat_webp(side):
    """Lossless and of one colour, which takes no bits at all for its pixels."""
    data = save(Image.new("RGB", (8, 8), "red"), "WEBP", lossless=True)
    return data[:21] + struct.pack("<I", (side - 1) | (side - 1) << 14) + data[25:]


def test_a_tiny_file_that_unpacks_to_gigabytes_is_refused_from_its_header():
    assert read(flat_webp(1_000)).pixels.getcolors() == [(250_000, (255, 0, 0))]
    with pytest.raises(TooLarge, match=r"13,000 x 13,000 pixels would take 1,289 MiB"):
        read(flat_webp(13_000))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_sound_file_under_a_memory_cap_is_not_called_damaged(tmp_path):
    flat = Image.new("RGB", (4_200, 4_200), "red")
    (tmp_path / "still").write_bytes(flat_webp(4_200))
    (tmp_path / "progressive").write_bytes(save(flat, "JPEG", progressive=True))
    run = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *tmp_path.iterdir()], capture_output=True, text=True
    )
    refusal = "the image is too large to decode in the memory at hand"
    assert run.stdout.splitlines() == [refusal] * 2, run.stderr


def test_large_decodings_take_turns_and_small_ones_pass():
    size, reserved = (limits.DECODING_BYTES * 2 // 3, 1), threading.Event()

    def second():
        with Allowance(0) as memory:
            memory.reserve(size, 1)
            reserved.set()

    with Allowance(10**6) as first:
        first.reserve(size, 2)  # more than the budget, which a file of this size may take alone
        threading.Thread(target=second).start()
        assert read(flat_webp(100)).width == 100
        assert not reserved.wait(0.2)
    assert reserved.wait(30)
