"""The queries on which relevance is measured. They are not among those it is fitted on."""

import random
import string

# None of these is a class of wang1k or a word of coco200.
ABSENT = [
    *("piano", "submarine", "penguin", "violin", "igloo", "telescope", "kangaroo", "chess board"),
    *("typewriter", "helicopter", "octopus", "saxophone", "lighthouse", "panda", "microscope"),
    *("astronaut", "windmill", "jellyfish", "tractor", "owl", "sewing machine", "crocodile"),
    *("hot air balloon", "fireworks", "x-ray", "accordion", "hedgehog", "bulldozer"),
]


def gibberish(count, seed):
    """Random letters, runs along the keyboard, and made-up words that can be pronounced."""
    chance = random.Random(seed)

    def letters(alphabet):
        return "".join(chance.choices(alphabet, k=chance.randint(4, 10)))

    def syllables():
        sounds = [chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)]
        return "".join(sounds) + chance.choice(["", "rp", "x", "nt", "sk"])

    kinds = [
        lambda: letters(string.ascii_lowercase),
        lambda: letters(chance.choice(["asdfghjkl", "qwertyuiop", "zxcvbnm"])),
        lambda: letters(string.ascii_lowercase + string.digits),
        syllables,
    ]
    return [
        " ".join(kinds[at % len(kinds)]() for _ in range(chance.choice([1, 1, 2, 3])))
        for at in range(count)
    ]
