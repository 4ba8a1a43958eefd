"""Refit `lookalike/tagging/calibrator.json` on the Corel-5k training split.

    python -m tests.benchmarks.fit_tagging DATA/corel5k CACHE

It imagines many owners, each with a collection, a kind of vocabulary and a habit of tagging, and
fits small networks to the clues that all their queries give.
"""

import json
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from sklearn.neural_network import MLPClassifier

from lookalike.descriptors import SPECS
from lookalike.tagging import learned
from lookalike.tagging.calibrator import WEIGHTS_FILE
from lookalike.tagging.examples import ExamplesInMemory
from lookalike.tagging.names import BLANK_TEXTS, Names, name_text
from tests.benchmarks.tagging_data import embedder, read_labels, vectors_of

OWNERS = 8_000
QUERIES = 24
NETWORKS = 3  # their mean predicts held-out owners better than any one of them
HIDDEN_UNITS = 64
# All images, some at random, some for each tag, whole albums, or only a few tags.
HABITS = {"all": 0.2, "some": 0.22, "each": 0.18, "albums": 0.06, "few": 0.34}
MEANINGLESS = (  # noqa: SIM905
    "rex,bella,luna,max,mittens,fido,charlie,oscar,john smith,zzkw,bfgq,for mom,to print,"
    "favorites,best of,client a,keep,review,private,scan,edited,aurora project,dsc,abc,"
    "milo,toby,molly,lucy,simba,nala,ginger,shadow,smokey,bailey,teddy,ziggy,peanut,biscuit,"
    "waffles,nugget,pickles,fluffy,snowy,lucky,duke,sparky,misty,bambi,whiskers,hasso,waldi,mieze,"
    "struppi,flocke,bonito,chiquita,linda,minou,filou,caramel,fufi,micio,pochi,tama,sharik,murka,"
    "grandpa,nonna,opa,aunt mary,uncle bob,emma,noah,sofia,hans,pierre,yuki,priya,ahmed,olga,"
    "the millers,our place,the old house,home,work,school,trip,holiday,urlaub,vacances,misc shots,"
    "inbox,final,draft,approved,selects,portfolio,for sale,sold,blog,website,calendar,wallpaper,"
    "project phoenix,atlas,orion,nimbus,acme,lot b,shelf c,series a,kx,tmp,wip,important,nice,wow"
).split(",")
CODES = ["".join(np.random.default_rng(at).choice(list(ascii_lowercase), 4)) for at in range(60)]


@dataclass
class Corpus:
    vectors: dict  # descriptor -> (n, d)
    words: list
    folders: np.ndarray


@dataclass
class Owner:
    examples: ExamplesInMemory
    names: Names | None
    queries: np.ndarray
    truth: list


def between(rng, low, high):
    """A whole number from `low` to `high`, uniform in its logarithm."""
    return int(np.exp(rng.uniform(np.log(low), np.log(max(high, low) + 1))))


def subjects(rng, corpus, kind=None):
    """-> (rows in the collection's scope, every image's true tags, whether those are words)."""
    folders = np.unique(corpus.folders)
    if rng.random() < 0.45:
        folders = rng.permutation(folders)[: between(rng, 1, 20)]
    scope = np.flatnonzero(np.isin(corpus.folders, folders))
    kind = kind or rng.choice(["words", "albums", "classes"], p=[0.6, 0.2, 0.2])
    if kind == "words":
        return scope, corpus.words, True
    if kind == "albums":
        return scope, [[folder] for folder in corpus.folders.tolist()], False
    # The word that is most its own in each folder makes a class with a clear subject.
    everywhere = Counter(word for words in corpus.words for word in words)
    chosen = set()
    for folder in rng.permutation(np.unique(corpus.folders))[: between(rng, 2, 25)]:
        here = Counter(
            w for at in np.flatnonzero(corpus.folders == folder) for w in corpus.words[at]
        )
        chosen.add(max(here, key=lambda word: here[word] ** 2 / everywhere[word]))
    truth = [[word for word in words if word in chosen] for words in corpus.words]
    return np.flatnonzero([len(tags) == 1 for tags in truth]), truth, True


def habit(rng, held, folders):
    """What the owner has tagged, given the true tags of the collection's images in random order."""
    kind = rng.choice(list(HABITS), p=list(HABITS.values()))
    if kind in ("all", "some"):
        size = len(held) if kind == "all" else between(rng, 8, len(held))
        return [tags if at < size else [] for at, tags in enumerate(held)]
    if kind == "albums":
        done = set(folders[: between(rng, 1, 20)])
        return [tags if at in done else [] for at, tags in zip(folders, held, strict=True)]
    wanted = {tag for tags in held[: between(rng, 1, 4) if kind == "few" else None] for tag in tags}
    if kind == "few":
        wanted = set(rng.permutation(sorted(wanted))[: between(rng, 1, 4)].tolist())
    quota, given, taught = between(rng, 1, 100 if kind == "few" else 12), Counter(), []
    for tags in held:
        tags = [tag for tag in tags if tag in wanted]
        taught.append(tags if any(given[tag] < quota for tag in tags) else [])
        given.update(taught[-1])
    return taught


def spellings(rng, counts, are_words, words):
    """Each tag's name: its own, a meaningless one, a code or, if it has examples, a false one."""
    if any(counts.values()) and rng.random() < 0.15:
        return dict.fromkeys(counts, "0")
    false = rng.choice([0, 0.1, 1], p=[0.65, 0.25, 0.1]) if are_words else 1
    others = words if rng.random() < 0.35 else MEANINGLESS
    return {
        tag: others[rng.integers(len(others))] if count and rng.random() < false else tag
        for tag, count in counts.items()
    }


def photographer(rng, corpus, embed):
    name = "semantic" if rng.random() < 0.8 else rng.choice(sorted({*SPECS} - {"semantic"}))
    scope, truth, are_words = subjects(rng, corpus)
    scope = rng.permutation(scope)
    asked, rows = scope[:QUERIES].copy(), scope[QUERIES:]
    if rng.random() < 0.2 or not len(rows):
        rows = scope[-between(rng, 1, 200) :]
    if rng.random() < 0.3:  # strangers to the collection
        asked[::3] = rng.choice(len(truth), len(asked[::3]))
    held = [truth[row] for row in rows]
    taught = habit(rng, held, corpus.folders[rows].tolist())
    if name == "semantic" and are_words and rng.random() < 0.2:  # names alone
        taught = [[] for _ in held]
    vectors = corpus.vectors[name][np.concatenate([asked, rows])]
    if name == "semantic" and rng.random() < 0.3:  # a narrow field, such as textures or scans
        vectors = vectors + vectors.mean(axis=0) * np.float32(rng.uniform(0, 1.5))
    queries, truths = vectors[: len(asked)], [truth[row] for row in asked]
    if shown := [at for at, tags in enumerate(taught) if tags]:  # and one copy of an example
        at, change = rng.choice(shown), np.float32(rng.uniform(0, 0.2))
        queries[0] = (1 - change) * vectors[len(asked) + at] + change * queries[0]
        truths[0] = held[at]
    if name == "semantic":
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    words = sorted({word for words in corpus.words for word in words})
    vocabulary = {tag for tags in taught for tag in tags}
    if are_words and (not vocabulary or rng.random() < 0.6):
        everything = rng.random() < 0.5  # or just what some of the owner's pictures show
        vocabulary |= {
            t for tags in (truth if everything else held[: between(rng, 1, 60)]) for t in tags
        }
    examples = ExamplesInMemory(vectors[len(asked) :], taught, declared=sorted(vocabulary))
    names = None
    if name == "semantic":
        spelt = spellings(rng, examples.counts, are_words, words)
        if spelt and rng.random() < 0.3:  # declared, and never true
            spelt |= {f"_{each}": each for each in rng.permutation(MEANINGLESS)[:6].tolist()}
        texts = embed([BLANK_TEXTS[0], *map(name_text, spelt.values())])[1:]
        names = Names(list(spelt), texts, examples.background, embed(BLANK_TEXTS))
    return Owner(examples, names, queries, truths)


def beginner(rng, corpus, embed):
    """Someone who has just named a first few pictures, after a pet, a place or a project."""
    folders = rng.permutation(np.unique(corpus.folders))[: between(rng, 4, 50)]
    scope = rng.permutation(np.flatnonzero(np.isin(corpus.folders, folders)))
    asked, rows = scope[:QUERIES], scope[QUERIES:][: between(rng, 30, len(scope))]
    held = corpus.folders[rows].tolist()
    quotas = {folder: between(rng, 1, 5) for folder in held[: between(rng, 1, 3)]}
    declared = [f"_{number}" for number in range(between(rng, 1, 15) * (rng.random() < 0.3))]
    spelt = {tag: name_text(rng.choice(MEANINGLESS)) for tag in (*quotas, *declared)}
    if declared and rng.random() < 0.5:
        quotas = {}
    taught = []
    for folder in held:
        quotas[folder] = quotas.get(folder, 0) - 1
        taught.append([folder] if quotas[folder] >= 0 else [])
    vectors = corpus.vectors["semantic"]
    examples = ExamplesInMemory(vectors[rows], taught, declared=list(spelt))
    names = Names(list(spelt), embed(list(spelt.values())), examples.background, embed(BLANK_TEXTS))
    return Owner(examples, names, vectors[asked], [[it] for it in corpus.folders[asked].tolist()])


def filer(rng, corpus, embed):
    """Someone who has shown a few examples of every class in a data set, under codes."""
    scope, truth, _ = subjects(rng, corpus, "classes")
    asked, rows = np.split(rng.permutation(scope), [min(QUERIES, len(scope) // 2)])
    quota, seen, taught = between(rng, 2, 12), Counter(), []
    for row in rows:
        seen.update(truth[row])
        taught.append([tag for tag in truth[row] if seen[tag] <= quota])
    vectors = corpus.vectors["semantic"]
    examples = ExamplesInMemory(vectors[rows], taught)
    codes = rng.choice(CODES if rng.random() < 0.6 else MEANINGLESS, len(seen)).tolist()
    names = Names(list(seen), embed(codes), examples.background, embed(BLANK_TEXTS))
    return Owner(examples, names, vectors[asked], [truth[row] for row in asked])


def sorter(rng):
    """Someone with a few well-separated kinds of picture: logos, forms, swatches of colour."""
    width, kinds, size = between(rng, 8, 128), between(rng, 2, 16), between(rng, 1, 300)
    centres = rng.normal(size=(kinds + 1, width)) + rng.normal(size=width) * rng.uniform(0, 1.5)
    kind = rng.integers(kinds, size=QUERIES + size)
    kind[: QUERIES // 6] = kinds
    blur = np.exp(rng.uniform(np.log(0.03), np.log(0.7)) + rng.normal(size=(len(kind), 1)) * 0.3)
    vectors = (centres[kind] + blur * rng.normal(size=(len(kind), width))).astype(np.float32)
    truth = [[str(each)] for each in kind]
    taught = habit(rng, truth[QUERIES:], kind[QUERIES:].tolist())
    return Owner(ExamplesInMemory(vectors[QUERIES:], taught), None, vectors[:QUERIES], truth)


def observe(corpus, embed, owners=OWNERS):
    """-> clues (n, c) and whether each tag was right (n,)."""
    clues, right = [], []
    for seed in range(owners):
        rng = np.random.default_rng(seed)
        kind = rng.choice([photographer, beginner, filer, sorter], p=[0.58, 0.22, 0.14, 0.06])
        owner = sorter(rng) if kind is sorter else kind(rng, corpus, embed)
        for query, truth in zip(owner.queries, owner.truth, strict=False):
            evidence = learned.gather(query, owner.examples, owner.names)
            clues.append(evidence.clues)
            right += [tag in truth for tag in evidence.tags]
    return np.concatenate(clues), np.array(right)


def fit(clues, right, seed):
    lowest, highest = np.quantile(clues, [0.0002, 0.9998], axis=0)
    clues = clues.clip(lowest, highest)
    centre, spread = clues.mean(axis=0), clues.std(axis=0)
    standard = ((clues - centre) / spread).astype(np.float32)
    network = MLPClassifier((HIDDEN_UNITS,), alpha=0.02, batch_size=1024, random_state=seed)
    # Most tags are plainly wrong, so after a first pass few of those are kept, at more weight.
    network.set_params(learning_rate_init=0.01).partial_fit(standard, right, classes=[False, True])
    chance = np.where(right, 1, np.clip(network.predict_proba(standard)[:, 1] * 10, 0.1, 1))
    kept = np.random.default_rng(0).random(len(right)) < chance
    network.set_params(learning_rate_init=0.004, max_iter=60, n_iter_no_change=60)
    network.fit(standard[kept], right[kept], sample_weight=1 / chance[kept])
    network.set_params(warm_start=True, learning_rate_init=0.0004, max_iter=10)
    network.fit(standard[kept], right[kept], sample_weight=1 / chance[kept])
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    return {
        "lowest": lowest,
        "highest": highest,
        "hidden": hidden / spread[:, None],
        "hidden_bias": hidden_bias - centre / spread @ hidden,
        "output": output[:, 0],
        "output_bias": output_bias[0],
    }


def mean_of(networks):
    """One wide network, whose logit is the mean of theirs."""
    parts = {name: [network[name] for network in networks] for name in networks[0]}
    return networks[0] | {
        "hidden": np.hstack(parts["hidden"]),
        "hidden_bias": np.hstack(parts["hidden_bias"]),
        "output": np.hstack(parts["output"]) / len(networks),
        "output_bias": np.mean(parts["output_bias"]),
    }


def save(weights):
    lines = (
        f'"{name}": {json.dumps(np.round(np.float64(values), 4).tolist())}'
        for name, values in weights.items()
    )
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines).replace("], [", "],\n  [") + "\n}\n")


def main(folder, kept):
    labels = read_labels(folder)
    rows = [at for at, row in enumerate(labels) if row["split"] == "train" and row["tags"]]
    corpus = Corpus(
        {name: vectors_of(folder, name, kept)[rows] for name in SPECS},
        [labels[row]["tags"] for row in rows],
        np.array([Path(labels[row]["file"]).parent.name for row in rows]),
    )
    clues, right = observe(corpus, embedder(kept))
    save(mean_of([fit(clues, right, seed) for seed in range(NETWORKS)]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
