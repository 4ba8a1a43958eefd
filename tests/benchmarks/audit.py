"""The audit through the service: faults planted in real data sets, and its time at scale."""

import hashlib
import io
from importlib.util import find_spec
from itertools import batched

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from lookalike.auditing.clarity import Clarity
from lookalike.copies import SIGNATURE_BYTES
from lookalike.descriptors import SPECS
from lookalike.schemas.images import ImageEdit, ManifestEntry
from lookalike.storage import signatures
from lookalike.storage.audit import CLARITY
from lookalike.storage.vectors import stage_vectors
from lookalike.storage.write import Write
from tests.benchmarks.bench import report, seconds, settle
from tests.benchmarks.filling import fill, made_up_record
from tests.benchmarks.synthetic import synthetic_vectors
from tests.support.pictures import encoded, scene

SEEDS = range(10, 20)
PLANTED = 20  # of each kind


def audit(bench):
    if not find_spec("cleanlab"):
        print("  To compare with cleanlab, install it: .venv/bin/pip install cleanlab")
    for name in ("wang1k", "kth_tips"):
        collection = bench.collection(name)
        samples, vectors = bench.samples(name), bench.vectors(name)
        _swaps(bench, collection, samples, vectors)
        _planted(bench, collection, samples)


def _swaps(bench, collection, samples, vectors):
    classes, truth = np.unique([min(sample.tags) for sample in samples], return_inverse=True)
    ours, mended, theirs = [], [], []
    for seed in SEEDS:
        chance, given = np.random.default_rng(seed), truth.copy()
        swapped = chance.choice(len(samples), len(samples) // 20, replace=False)
        given[swapped] += chance.integers(1, len(classes), len(swapped))
        given %= len(classes)
        _label(collection, samples, classes[given].tolist())
        bench.stack.client.wait(collection.audit())
        first = collection.findings(k=len(swapped)).findings  # of all kinds together
        likelier = {it.id: it.likelier for it in first if it.kind == "wrong-tag"}
        ours.append(np.mean([samples[at].id in likelier for at in swapped]))
        mended.append(
            np.mean([likelier.get(samples[at].id) == classes[truth[at]] for at in swapped])
        )
        if find_spec("cleanlab"):
            rankings = _cleanlab(vectors, given)
            theirs.append([np.isin(swapped, it[: len(swapped)]).mean() for it in rankings])
    each = f"{min(ours):.0%} at worst"
    report(
        f"{collection.name}: swaps among as many first findings", f"{np.mean(ours):.1%} ({each})"
    )
    report("  with the true tag as the likelier one", f"{np.mean(mended):.1%}")
    if theirs:
        means = np.mean(theirs, axis=0)
        report(
            "  cleanlab: the best and the worst of six settings",
            f"{max(means):.1%}, {min(means):.1%}",
        )
    _label(collection, samples, classes[truth].tolist())


def _cleanlab(vectors, given):
    """Its rankings from cross-validated logistic regression, as its tutorials make them."""
    from cleanlab.rank import get_label_quality_scores

    for strength in (1, 10, 100):
        model = LogisticRegression(C=strength, max_iter=500)
        chances = cross_val_predict(model, vectors, given, cv=5, method="predict_proba")
        for method in ("self_confidence", "normalized_margin"):
            yield np.argsort(get_label_quality_scores(given, chances, method=method))


def _label(collection, samples, tags):
    """And no split, as in the data set itself."""
    old = {"remove_tags": [it.tag for it in collection.tags()], "remove_attributes": ["split"]}
    _edit(collection, samples, (old | {"add_tags": [tag]} for tag in tags))


def _edit(collection, samples, changes):
    edits = (ImageEdit(id=it.id, **change) for it, change in zip(samples, changes, strict=True))
    for batch in batched(edits, 1_000):
        collection.edit_many(batch)


def _split(at):
    return "train" if at % 5 else "test"


def _planted(bench, collection, samples):
    """Blurred copies stay in their original's split, and all others come from the test split."""
    splits = ({"set_attributes": {"split": _split(at)}} for at in range(len(samples)))
    _edit(collection, samples, splits)
    chance = np.random.default_rng(0)
    tested = iter(chance.permutation([at for at in range(len(samples)) if _split(at) == "test"]))
    changes = {
        ("blurred", "by a Gaussian of 2 to 4 pixels"): lambda it: encoded(
            it.filter(ImageFilter.GaussianBlur(chance.uniform(2, 4))), quality=90
        ),
        ("leak", "as identical files"): None,
        ("leak", "at 3/4 of the size and quality 60"): lambda it: encoded(
            ImageOps.scale(it, 0.75), quality=60
        ),
        ("leak", "mirrored and cropped by 5%"): lambda it: encoded(
            ImageOps.mirror(ImageOps.crop(it, min(it.size) // 20)), quality=90
        ),
    }
    planted, files, manifest = {}, [], []
    for (kind, how), change in changes.items():
        for number in range(PLANTED):
            sample = samples[next(tested)]
            file = sample.path.read_bytes()
            file = change(Image.open(io.BytesIO(file)).convert("RGB")) if change else file
            planted.setdefault((kind, how), set()).add(hashlib.sha256(file).hexdigest())
            attributes = {"split": "train" if kind == "leak" else "test"}
            key = f"{how} {number}"
            files.append(file)
            manifest.append(ManifestEntry(key=key, tags=[*sample.tags], attributes=attributes))
    bench.stack.upload(collection, files, manifest)
    bench.stack.client.wait(collection.audit())
    findings = collection.findings(k=None).findings
    for (kind, how), ids in planted.items():
        found = ids & {it.id for it in findings if it.kind == kind}
        report(f"  {kind}, {how}", f"{len(found)} of {len(ids)}")
    every_planted = set().union(*planted.values())
    others = [it.kind for it in findings if it.id not in every_planted]
    report("  findings on other images", {kind: others.count(kind) for kind in sorted({*others})})
    collection.delete(keys=[entry.key for entry in manifest])


def audit_scale(bench):
    """Vectors mixed from Wang's, with 260 tags. No files lie behind them, so none are compared."""
    name = f"wang1k-{SPECS['semantic'].identity}"
    real = bench.cached(name, lambda: bench.vectors("wang1k"))
    classes = [min(sample.tags) for sample in bench.samples("wang1k")]
    with bench.fresh_stack(refit_seconds=3_600) as stack:
        times = []
        for count in (bench.million // 40, bench.million // 10):
            collection = stack.client.create_collection(f"audit-{count}", ["semantic"])
            _fill(stack.store.collections.get(collection.name), real, classes, count)
            settle(stack)
            times.append(seconds(lambda it=collection: stack.client.wait(it.audit())))
            report(f"an audit of {count:,} images", f"{times[-1]:.1f} s")
            listing = seconds(collection.findings)
            report(f"  a page of its {collection.findings().total:,} findings", f"{listing:.2f} s")
        report("four times the images take", f"{times[1] / times[0]:.1f} times as long")


def _fill(collection, real, classes, count):
    """Three images in four are tagged, and one of their classes in twenty is drawn at random."""
    chance, topics, tags = np.random.default_rng(0), real[::4], []

    def chunks():
        for chunk in synthetic_vectors(real, count):
            for topic in (chunk @ topics.T).argmax(axis=1):
                source = chance.integers(len(real)) if chance.random() < 0.05 else 4 * topic
                tags.append([classes[source], f"topic {topic}"])
            yield {"semantic": chunk}

    def record_of(row):
        own = tags[row - 1] if row % 4 else ()
        return made_up_record(row, f"{row}.jpg", tags=own, attributes={"split": _split(row)})

    fill(collection, chunks(), record_of)
    clarity = Clarity.of(scene(0)).to_bytes()
    for rows in batched(range(1, count + 1), 2_000):
        collection.use_identities(write := Write(), [CLARITY])
        for row in rows:
            measures = {CLARITY: clarity, signatures.IDENTITY: chance.bytes(SIGNATURE_BYTES)}
            stage_vectors(collection, write, row, measures)
        assert collection.commit(write)
