import os

from PIL import Image

from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.workers import process
from lookalike.workers.descriptors import Descriptors, cores
from lookalike.workers.lanes import Lanes
from lookalike.workers.patience import every
from lookalike_extractor.extraction import Extractor
from lookalike_extractor.guard import DecoderGuard

_BATCH = 4


def start(settings: Settings, store: Store) -> process.Handler:
    descriptors = Descriptors(settings, threads=1)  # a lane for each core beats sharing each image
    for spec in descriptors.offered():
        descriptors[spec].describe(Image.new("RGB", (8, 8)))  # loads its model
    os.nice(10)  # queries come first
    guard = DecoderGuard(store.extraction, settings.decode_seconds)
    every(1, guard.wind_up)
    lanes = Lanes(store.extraction, Extractor(store, descriptors, guard).extract, _BATCH)
    lanes.start(cores(settings) + 1)  # one more, to use the time spent waiting for the stores
    return lanes.wake


if __name__ == "__main__":
    process.run("extractor", start)
