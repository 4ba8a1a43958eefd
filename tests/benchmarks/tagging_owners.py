"""Imagined owners, each with a collection, a kind of vocabulary and a habit of tagging."""

from collections import Counter
from dataclasses import dataclass, replace
from string import ascii_lowercase

import numpy as np

from lookalike.descriptors import SPECS
from lookalike.tagging.examples import Asked, ExamplesInMemory
from lookalike.tagging.hierarchy import implied, lineage
from lookalike.tagging.names import Names, name_texts
from lookalike.tags import leaf

QUERIES = 16
MODEL = SPECS["semantic"]
# All images, some at random, some for each tag, whole albums, or only a few tags.
HABITS = {"all": 0.15, "some": 0.45, "each": 0.12, "albums": 0.05, "few": 0.23}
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
ABSENT = (  # noqa: SIM905
    "piano,submarine,violin,telescope,typewriter,helicopter,saxophone,panda,microscope,astronaut,"
    "tractor,robot,chess,wedding cake,volcano,ambulance,spider,mushroom,invoice,map"
).split(",")


@dataclass
class Corpus:
    vectors: np.ndarray  # (n, d)
    tags: list
    albums: np.ndarray | None = None
    are_words: bool = True  # the tags' names say what they mean
    is_complete: bool = True  # a picture has every tag that is true of it

    def part(self, rows):
        albums = None if self.albums is None else self.albums[rows]
        tags = [self.tags[row] for row in rows]
        return replace(self, vectors=self.vectors[rows], tags=tags, albums=albums)

    def of_some_albums(self, rng, fewest, most):
        chosen = rng.permutation(np.unique(self.albums))[: between(rng, fewest, most)]
        return self.part(np.flatnonzero(np.isin(self.albums, chosen)))

    def with_only(self, words):
        return replace(self, tags=[[tag for tag in tags if tag in words] for tags in self.tags])

    def by_album(self):
        return replace(self, tags=[[album] for album in self.albums.tolist()], are_words=False)


@dataclass
class Owner:
    examples: ExamplesInMemory
    names: Names | None
    asked: list
    truth: list


def between(rng, low, high):
    """A whole number from `low` to `high`, uniform in its logarithm."""
    return int(np.exp(rng.uniform(np.log(low), np.log(max(high, low) + 1))))


def classes_of(corpus):
    """The word that is most its own in each album makes a class with a clear subject."""
    everywhere, chosen = Counter(tag for tags in corpus.tags for tag in tags), set()
    for album in np.unique(corpus.albums):
        here = Counter(t for at in np.flatnonzero(corpus.albums == album) for t in corpus.tags[at])
        word = max(here, key=lambda word: here[word] ** 2 / everywhere[word])
        if here[word] >= 30:
            chosen.add(word)
    classes = corpus.with_only(chosen)
    single = np.flatnonzero([len(tags) == 1 for tags in classes.tags])
    classes = replace(classes.part(single), is_complete=True)
    return replace(classes, albums=np.array([tags[0] for tags in classes.tags]))


def habit(rng, held, albums):
    """What the owner has tagged, given the true tags of the collection's images in random order."""
    kind = rng.choice(list(HABITS), p=list(HABITS.values()))
    if kind == "albums" and albums is not None:
        done = set(albums[: between(rng, 1, 20)])
        return [tags if at in done else [] for at, tags in zip(albums, held, strict=True)]
    if kind not in ("each", "few"):
        size = len(held) if kind == "all" else between(rng, 4, len(held))
        return [tags if at < size else [] for at, tags in enumerate(held)]
    wanted = {tag for tags in held[: between(rng, 1, 4) if kind == "few" else None] for tag in tags}
    if kind == "few":
        wanted = set(rng.permutation(sorted(wanted))[: between(rng, 1, 4)].tolist())
    quota, given, taught = between(rng, 1, 100 if kind == "few" else 12), Counter(), []
    for tags in held:
        tags = [tag for tag in tags if tag in wanted]
        taught.append(tags if any(given[tag] < quota for tag in tags) else [])
        given.update(taught[-1])
    return taught


def in_part(rng, taught):
    """Some pictures have only one of their tags, as after a review of one tag at a time."""
    share = rng.uniform(0.3, 1)
    return [
        [tags[rng.integers(len(tags))]] if len(tags) > 1 and rng.random() < share else tags
        for tags in taught
    ]


def with_other_concerns(rng, taught, truth):
    """Some pictures have only a tag that says nothing of what they show: a rating, a client."""
    others, share = [f"_{at}" for at in range(between(rng, 1, 4))], rng.uniform(0.1, 0.9)
    truth = [[*tags, rng.choice(others)] if rng.random() < share else tags for tags in truth]
    reached = rng.uniform(0.1, 1)
    taught = [
        tags + [tag for tag in true[-1:] if tag in others and (tags or rng.random() < reached)]
        for tags, true in zip(taught, truth, strict=True)
    ]
    return taught, truth


def in_branches(rng, words, taught, truth):
    """Tags are filed under parents. Some pictures have only the parent, or tags of one branch."""
    branches = [f"_branch{at}" for at in range(between(rng, 1, 8))]
    tags = sorted({*words, *(tag for tags in truth for tag in tags)})
    path = {tag: f"{rng.choice(branches)}|{tag}" if rng.random() < 0.9 else tag for tag in tags}
    vague, narrow = rng.uniform(0, 0.7, 2) * (rng.random(2) < 0.6)

    def given(tags):
        paths = [path[tag] for tag in tags]
        if paths and rng.random() < narrow:
            paths = [it for it in paths if lineage(it)[0] == lineage(paths[0])[0]]
        return [lineage(it)[0] for it in paths] if rng.random() < vague else paths

    truth = [list(implied(map(path.get, tags))) for tags in truth]
    return [path[word] for word in words], [given(tags) for tags in taught], truth


def outings_of(rng, albums, size):
    """No folders at all, one for everything, folders that mean nothing, or one for each album."""
    kind = rng.choice(4, p=[0.3, 0.2, 0.15, 0.35])
    if kind == 3 and albums is not None:
        return albums.tolist()
    return None if kind == 0 else rng.integers(between(rng, 2, 50) if kind == 2 else 1, size=size)


def spellings(rng, counts, are_words, words):
    """Each tag's name: its own, a meaningless one, a code or, if it has examples, a false one."""
    if any(counts.values()) and rng.random() < 0.08:
        return dict.fromkeys(counts, "0")
    false = rng.choice([0, 0.1, 1], p=[0.75, 0.18, 0.07]) if are_words else 1
    others = words if rng.random() < 0.3 else CODES if rng.random() < 0.4 else MEANINGLESS
    is_false = {
        tag: leaf(tag).startswith("_") or (count and rng.random() < false)
        for tag, count in counts.items()
    }
    return {tag: others[rng.integers(len(others))] if is_false[tag] else tag for tag in counts}


def owner_of(rng, corpus, embed, teach=habit):
    """`embed` is None for a descriptor with no text side."""
    corpus = corpus.part(rng.permutation(len(corpus.tags)))
    queries = min(QUERIES, len(corpus.tags) // 3)
    words = sorted({tag for tags in corpus.tags for tag in tags})
    if rng.random() < 0.15:
        corpus = corpus.part(range(min(len(corpus.tags), queries + between(rng, 1, 200))))
    albums = None if corpus.albums is None else corpus.albums[queries:].tolist()
    taught = [[]] * queries + teach(rng, corpus.tags[queries:], albums)
    true = corpus.tags
    if rng.random() < (0.15 if corpus.is_complete else 0.05):
        taught = in_part(rng, taught)
    if rng.random() < 0.12:
        taught, true = with_other_concerns(rng, taught, true)
    if rng.random() < 0.15:
        words, taught, true = in_branches(rng, words, taught, true)
    taught[:queries] = [[]] * queries
    trusts_names = embed and corpus.are_words
    if trusts_names and rng.random() < (0.25 if corpus.is_complete else 0.08):
        taught = [[]] * len(taught)

    vectors, truth = corpus.vectors.copy(), true[:queries]
    if embed and rng.random() < 0.15:  # a narrow field, such as textures or scans
        vectors += vectors.mean(axis=0) * np.float32(rng.uniform(0, 1.5))
    outings = outings_of(rng, corpus.albums, len(vectors))
    if shown := [at for at, tags in enumerate(taught) if tags]:  # one is a copy of an example
        at, change = rng.choice(shown), np.float32(rng.uniform(0, 0.2))
        vectors[0], truth[0] = (1 - change) * vectors[at] + change * vectors[0], true[at]
    if embed:
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    vocabulary = {tag for tags in taught for tag in tags}
    if trusts_names and (not vocabulary or rng.random() < 0.6):
        vocabulary.update(words)
    outside = queries * (rng.random() < 0.2)  # the pictures asked about are not in the collection
    examples = ExamplesInMemory(
        vectors[outside:],
        taught[outside:],
        declared=sorted(vocabulary),
        outings=None if outings is None else outings[outside:],
        usual_distance=MODEL.usual_distance if embed and rng.random() < 0.85 else None,
    )
    names = None
    if embed:
        spelt = spellings(rng, examples.counts, corpus.are_words, words if trusts_names else ABSENT)
        if rng.random() < 0.4:  # declared, and never true
            never = rng.permutation(MEANINGLESS + CODES[:20] + ABSENT)[: between(rng, 1, 15)]
            alone = not shown and rng.random() < 0.4
            spelt = ({} if alone else spelt) | {f"_{each}": each for each in never.tolist()}
        texts = {tag: name_texts(spelling) for tag, spelling in spelt.items()}
        names = Names(texts, embed, MODEL.words).against(examples.background)
    asked = [Asked(vectors[row], None if outside else row) for row in range(queries)]
    return Owner(examples, names, asked, truth)


def keyworder(rng, corpus, embed):
    """Someone with keywords for what pictures show: all the corpus's words, or a few of them."""
    if corpus.albums is not None and rng.random() < 0.5:
        corpus = corpus.of_some_albums(rng, 4 if corpus.is_complete else 1, 25)
    if rng.random() < 0.45:
        uses = Counter(tag for tags in corpus.tags for tag in tags)
        order = sorted(uses, key=lambda tag: -(uses[tag] ** 0.5) * rng.random())
        corpus = corpus.with_only(set(order[: between(rng, 1, 40)]))
    return owner_of(rng, corpus, embed)


def beginner(rng, corpus, embed):
    """Someone who has just named a first few pictures, after a pet, a place or a project."""

    def teach(rng, held, _):
        quotas = Counter({tags[0]: between(rng, 1, 5) for tags in held[: between(rng, 1, 3)]})
        return [tags if quotas.subtract(tags) or quotas[tags[0]] >= 0 else [] for tags in held]

    corpus = corpus.of_some_albums(rng, 3, 20).by_album()
    corpus = corpus.part(rng.permutation(len(corpus.tags))[: between(rng, 50, 1_000)])
    return owner_of(rng, corpus, embed, teach)


def filer(rng, classes, embed):
    """Someone who has shown a few examples of every class in a data set, often under codes."""

    def teach(rng, held, _):
        quota, seen = between(rng, 1, 12), Counter()
        return [tags if seen.update(tags) or seen[tags[0]] <= quota else [] for tags in held]

    corpus = replace(classes.of_some_albums(rng, 2, 25), are_words=rng.random() < 0.4)
    return owner_of(rng, corpus, embed, teach if rng.random() < 0.6 else habit)


def misnamer(rng, classes, embed):
    """Someone whose cat is called Tiger, and who also has pictures of tigers."""
    corpus = classes.of_some_albums(rng, 3, 8)
    corpus = corpus.part(rng.permutation(len(corpus.tags))[:400])
    kinds = rng.permutation(np.unique(corpus.albums)).tolist()
    spelt = {kind: kind for kind in kinds[1 : between(rng, 2, len(kinds))]} | {kinds[1]: kinds[0]}
    quota, seen = between(rng, 2, 20), Counter()
    taught = [[]] * QUERIES + [
        [kind] if kind in spelt and (seen.update([kind]) or seen[kind] <= quota) else []
        for kind in corpus.albums[QUERIES:].tolist()
    ]
    examples = ExamplesInMemory(corpus.vectors, taught, usual_distance=MODEL.usual_distance)
    texts = {tag: name_texts(spelt[tag]) for tag in examples.counts}
    names = Names(texts, embed, MODEL.words).against(examples.background)
    asked = [Asked(corpus.vectors[row], row) for row in range(QUERIES)]
    return Owner(examples, names, asked, corpus.tags[:QUERIES])


def sorter(rng):
    """Someone with a few well-separated kinds of picture: logos, forms, swatches of colour."""
    width, kinds, size = between(rng, 8, 128), between(rng, 2, 30), between(rng, 20, 400)
    centres = rng.normal(size=(kinds, width)) + rng.normal(size=width) * rng.uniform(0, 1.5)
    kind = rng.integers(kinds, size=size)
    blur = np.exp(rng.uniform(np.log(0.03), np.log(0.7)) + rng.normal(size=(size, 1)) * 0.3)
    vectors = (centres[kind] + blur * rng.normal(size=(size, width))).astype(np.float32)
    return owner_of(rng, Corpus(vectors, [], kind.astype(str)).by_album(), None)


def with_strangers(rng, owner, corpus):
    """Some of the pictures asked about come from elsewhere, and have none of the owner's tags."""
    known = set(map(leaf, owner.examples.counts))
    for at in range(2, len(owner.asked), 4):
        row = rng.integers(len(corpus.tags))
        if known.isdisjoint(corpus.tags[row]):
            owner.asked[at], owner.truth[at] = Asked(corpus.vectors[row]), []
    return owner
