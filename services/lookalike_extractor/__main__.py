import os

import cv2
from PIL import Image
from threadpoolctl import threadpool_limits

from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.workers import process
from lookalike.workers.descriptors import Descriptors, cores
from lookalike.workers.lanes import Lanes
from lookalike.workers.watchdog import Watchdog
from lookalike_extractor.extraction import Extractor
from lookalike_extractor.guard import DecoderGuard

_BATCH = 4


def start(settings: Settings, store: Store) -> process.Handler:
    descriptors = Descriptors(settings, threads=1)  # a lane for each core beats sharing each image
    threadpool_limits(1)
    cv2.setNumThreads(1)
    for spec in descriptors.offered():
        descriptors[spec].describe(Image.new("RGB", (8, 8)))  # loads its model
    os.nice(3)  # queries come first, yet other busy programs must not starve it
    count = cores(settings) + 1  # one more, to use the time spent waiting for the stores
    guard = DecoderGuard(store.extraction, Watchdog(settings.decode_seconds), count)
    lanes = Lanes(store.extraction, Extractor(store, descriptors, guard).extract, _BATCH)
    lanes.start(count)
    return lanes.wake


if __name__ == "__main__":
    process.run("extractor", start)
