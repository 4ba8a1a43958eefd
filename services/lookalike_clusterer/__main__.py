import os

# Before any job: two threads that import parts of one package at once can deadlock.
import sklearn.cluster
import sklearn.linear_model  # noqa: F401

from lookalike.library.erasing import erase_expired
from lookalike.maintenance import daily
from lookalike.settings import Settings
from lookalike.storage import Store
from lookalike.workers import process
from lookalike.workers.descriptors import Descriptors
from lookalike.workers.lanes import Lanes
from lookalike.workers.patience import every
from lookalike_clusterer import schedule
from lookalike_clusterer.duplicates import ask_for_checks
from lookalike_clusterer.exports import Follower
from lookalike_clusterer.runner import JobRunner
from lookalike_clusterer.watching import Watchers


def start(settings: Settings, store: Store) -> process.Handler:
    os.nice(3)  # queries come first, yet other busy programs must not starve it
    descriptors = Descriptors(settings, threads=1)
    lanes = Lanes(store.jobs, JobRunner(store, descriptors).run, batch=1, share=3)
    lanes.start(12)  # a refit need not wait for a long job, nor one collection for another
    every(settings.refit_seconds, lambda: schedule.refits(store, descriptors))
    every(3_600, lambda: schedule.extractions(store, settings.descriptors))
    every(1, lambda: schedule.changeovers(store))
    every(120, lambda: schedule.stalled_changeovers(store))
    every(24 * 3_600, lambda: schedule.tidy(store))
    every(3_600, lambda: erase_expired(store))
    every(settings.refit_seconds, lambda: daily.keep_up(store, settings))
    every(2, lambda: ask_for_checks(store))
    every(2, Follower(store).keep_in_step)
    every(1, store.collect_garbage)
    watchers = Watchers(store, settings)
    every(1, watchers.wake)

    def wake() -> None:
        lanes.wake()
        watchers.wake()

    return wake


if __name__ == "__main__":
    process.run("clusterer", start)
