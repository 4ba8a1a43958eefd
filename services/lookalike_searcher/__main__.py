import gc
import sys
from functools import partial

from threadpoolctl import threadpool_limits

from lookalike.mirror.snapshots import Snapshots
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.workers import process
from lookalike.workers.descriptors import Descriptors, cores
from lookalike.workers.patience import every, patiently
from lookalike.workers.share import Share, free_seat
from lookalike.workers.watchdog import Watchdog
from lookalike_searcher.searcher import Searcher


def start(settings: Settings, store: Store, seat: str) -> process.Handler:
    share = Share(store.broker, process.OWN_ID, seat, settings.searchers_per_collection)
    patiently(share.look)
    every(1, share.look)
    descriptors = Descriptors(settings, threads=cores(settings))
    threadpool_limits(1)  # the matrices of a query are too small to share out
    watchdog = Watchdog(settings.decode_seconds)
    snapshots = Snapshots(settings.data / "snapshots")
    searcher = Searcher(store, descriptors, watchdog, snapshots, share, settings.suggest_seconds)
    sys.setswitchinterval(0.0005)  # a question gives up the interpreter at each call to Redis
    gc.disable()  # each pass would walk the whole catalog as it loads
    patiently(searcher.warm_up)
    gc.freeze()
    gc.enable()
    every(1, searcher.keep_up)
    return searcher.handle


if __name__ == "__main__":
    with free_seat(Settings().data / "seats") as taken:
        process.run("searcher", partial(start, seat=taken))
