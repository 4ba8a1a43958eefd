"""Puts a stack under traffic through kills, pauses and mishaps, then audits what it acknowledged.

The seed fixes the pictures, each user's choices and the order of the faults. Where a fault lands
in the work is up to the scheduler.
"""

import random
import time
from collections import Counter
from dataclasses import dataclass
from itertools import batched
from statistics import median

from lookalike import Client
from lookalike.errors import Unavailable
from tests.faults import mishaps, signals, stalls
from tests.faults.ledger import audit
from tests.faults.traffic import Traffic
from tests.support.pictures import jpeg

RESUME_SECONDS = 30
_OVERLAP_SECONDS = 10  # for so long, further kills may land on a recovery
_OPEN_TASKS = 25  # more would measure the queue, and not the recovery


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    images: int = 10_000
    kills: int = 200
    at_once: int = 1  # processes killed in one blow
    pauses: int = 9
    power_cuts: int = 3
    stalls: int = 2
    full_disks: int = 2
    failovers: int = 0
    cuts: int = 0
    takeovers: int = 0
    longest_pause: float = 16  # longer than a lease, and than any timeout on a store
    refit_seconds: float = 8
    drain_seconds: float = 60


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    ended: float


@dataclass
class Outcome:
    traffic: Traffic
    faults: list[Fault]
    violations: list[str]

    def figures(self):
        ledger = self.traffic.ledger
        resumed = [it for fault in self.faults if (it := ledger.resumed_after(fault.ended))]
        waits = [ledger.waits_after(fault.ended) for fault in self.faults]
        tasks = [it.ended - it.began for it in ledger.successes if it.kind != "search"]
        return {
            "images": len(ledger.pictures),
            **ledger.counts,
            "kills": dict(Counter(it.target for it in self.faults if it.kind == "kill")),
            "pauses": dict(Counter(it.target for it in self.faults if it.kind == "pause")),
            "mishaps": dict(Counter(it.kind for it in self.faults if it.kind in _MISHAPS)),
            "median_resume_seconds": round(median(resumed or [0]), 1),
            "slowest_resume_seconds": round(max(resumed, default=0), 1),
            "slowest_resume_by_kind": {
                kind: round(max((it.get(kind, 0) for it in waits), default=0), 1)
                for kind in ("upload", "search", "recluster")
            },
            "takeover_seconds": ledger.takeover_seconds,
            "slowest_task_seconds": round(max(tasks, default=0), 1),
            "violations": dict(Counter(it.partition(":")[0] for it in self.violations)),
        }


def run(stack, plan, say=lambda line: None):
    chance = random.Random(plan.seed)
    names = sorted(stack.pids())
    victims = _evenly(names, plan.kills, chance)
    script = [("kill", group) for group in batched(victims, plan.at_once)]
    script += [("pause", [name]) for name in _evenly(names, plan.pauses, chance)]
    script += [(kind, ["all"]) for kind in _MISHAPS for _ in range(getattr(plan, kind))]
    chance.shuffle(script)

    traffic = Traffic(stack, f"faults-{plan.seed}", plan.seed, plan.refit_seconds)
    ledger, faults = traffic.ledger, []
    try:
        for number, (kind, targets) in enumerate(script, 1):
            # A fault must not be blamed for the time that a long chain of later ones takes.
            grace = _OVERLAP_SECONDS if kind == "kill" else 0
            _await_recovery(ledger, [it for it in faults if it.ended < time.monotonic() - grace])
            _await(lambda: len(ledger.pictures) >= traffic.allowed)
            _await(lambda: len(ledger.open_tasks) <= _OPEN_TASKS)
            for target in names if kind in _MISHAPS else targets:
                signals.process_of(stack, target)
            # A burst of uploads, and the fault at some point in their handling.
            traffic.allowed = plan.images * number // len(script)
            before = len(ledger.pictures)
            _await(lambda before=before: len(ledger.pictures) > before)
            if "clusterer" in targets:
                traffic.refit_wanted.set()
            time.sleep(chance.uniform(0, 0.3))
            if kind == "kill":
                for name in targets:
                    signals.kill(stack, name)
            elif kind in _MISHAPS:
                ledger.violations += _MISHAPS[kind](stack, traffic)
            else:
                with signals.paused(stack, *targets):
                    time.sleep(chance.uniform(0.1, 1) * plan.longest_pause)
            faults += [Fault(kind, name, time.monotonic()) for name in targets]
            blow = " ".join([kind, *targets])
            say(f"{number}/{len(script)} {blow}, at {len(ledger.pictures)} images")
            time.sleep(chance.uniform(0, 0.5))
            if any(it.startswith("error") for it in ledger.violations):
                break
        _await(lambda: len(ledger.pictures) >= traffic.allowed)
    except KeyboardInterrupt:
        say("Stopping early, with an audit. Interrupt again to leave at once.")
    try:
        _await_recovery(ledger, faults)
    finally:
        traffic.finish(plan.drain_seconds)

    def is_idle():  # a request that died unanswered may still have queued work
        status = traffic.client.status()
        return not (status.queued_images or status.queued_jobs or status.problems)

    if not ledger.open_tasks:
        _await(is_idle)
    slow = [
        f"slow: work did not resume within {RESUME_SECONDS} s of {fault}: "
        f"{ledger.waits_after(fault.ended)}"
        for fault in faults
        if (ledger.resumed_after(fault.ended) or float("inf")) > RESUME_SECONDS
    ]
    found = ledger.violations + slow + audit(stack, traffic.collection, ledger)
    return Outcome(traffic, faults, found)


def _cut_power(stack, _):
    mishaps.cut_power(stack)
    mishaps.tear_log(stack.data)
    stack.start()
    return []


def _stall_clients(stack, traffic):
    began = time.monotonic()
    with stalls.stalled(stack, 300) as clients:
        _await(lambda: traffic.ledger.resumed_after(began))
        if not traffic.ledger.resumed_after(began):
            yield "stall: the work of others stopped"
        if not all(map(stalls.is_dropped, clients)):
            yield "stall: a silent client was never dropped"


def _fill_disk(stack, traffic):
    """First nearly, and then to the last byte. Users go on searching and deleting."""
    counts = traffic.ledger.counts
    for leaving in (20_000_000, 0):
        filler, before = mishaps.fill(stack.data.parent, leaving), counts.copy()

        def waited_for(before=before):
            events = ("refusals", "searches", "deletes")
            return [event for event in events if counts[event] <= before[event]]

        _await(lambda: not waited_for())
        yield from (f"full disk: there were no {event}" for event in waited_for())
        if not any(str(stack.data) in it for it in traffic.client.status().problems):
            yield "full disk: Status does not name the folder"
    filler.unlink()


def _fail_over(stack, traffic):
    stack.masters()
    stack.fail_over(stack.master_of(traffic.collection.name))
    return []


def _cut_network(stack, traffic):
    stack.masters()
    stack.cut_off(stack.master_of(traffic.collection.name))
    return []


def _take_over(stack, traffic):
    """The searcher in use dies and stays dead. A question that is sent once must be answered."""
    name, impatient = traffic.collection.name, Client(stack.url, stack.key, patience=0)

    def holders():
        return [searcher for searcher, share in stack.shares().items() if name in share]

    _await(lambda: len(stack.shares()) == 3 and len(holders()) == 1)
    if len(before := holders()) != 1:
        yield f"takeover: the collection is with {before}, and not with one searcher"
        return
    with signals.down(stack, *before):
        began = time.monotonic()
        try:
            impatient.collection(name).search(jpeg(0))
        except Unavailable as error:
            yield f"takeover: {error}"
        traffic.ledger.takeover_seconds.append(round(time.monotonic() - began, 1))
        _await(holders)
        if (after := holders()) in ([], before):
            yield f"takeover: the collection is with {after}, after the death of {before}"


_MISHAPS = {
    "power_cuts": _cut_power,
    "stalls": _stall_clients,
    "full_disks": _fill_disk,
    "failovers": _fail_over,
    "cuts": _cut_network,
    "takeovers": _take_over,
}


def _evenly(names, count, chance):
    rounds = (chance.sample(names, len(names)) for _ in range(count // len(names) + 1))
    return [name for names in rounds for name in names][:count]


def _await_recovery(ledger, faults):
    _await(lambda: not faults or ledger.resumed_after(faults[-1].ended))


def _await(condition):
    """Gives up in silence, as the audit says what is wrong."""
    deadline = time.monotonic() + RESUME_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
