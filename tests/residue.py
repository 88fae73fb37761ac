"""Search files for what Neo4j may have written to them, in each of the ways in which it writes it."""

import numpy as np


def forms_of(word):
    """A short string of small letters is packed into its record, 5 bits a letter, and may begin at any bit."""
    number = sum((ord(letter) - ord("a") + 1) << (5 * place) for place, letter in enumerate(word))
    packed = [(number << shift).to_bytes(len(word), "little")[1 : (shift + 5 * len(word)) // 8] for shift in range(8)]
    return {"plain": [word.encode()], "packed": packed}


def forms_of_vector(vector):
    runs = (vector[:8], vector[40:48])  # a record's end may cut one of them
    return {"plain": [np.array(run, type).tobytes() for run in runs for type in ("<f4", ">f4", "<f8", ">f8")]}


def _readings(path):
    """The store's records hold their bits in big-endian words of 8 bytes, and the log's in little-endian ones."""
    content = path.read_bytes() if path.is_file() else b""
    starts = range(8 if path.name == "neostore.propertystore.db" else 0)
    words = (np.frombuffer(content, np.uint64, (len(content) - start) // 8, start) for start in starts)
    return b"".join([content, *(each.byteswap().tobytes() for each in words)])


def residue(home, sought):
    """For each name in `sought` whose forms are in a file or its path, the files and how it is written there."""
    found = {}
    for path in home.rglob("*"):
        name = path.relative_to(home).as_posix()
        try:
            content = name.encode() + _readings(path)
        except FileNotFoundError:
            continue
        for what, forms in sought.items():
            if how := next((how for how, needles in forms.items() if any(n in content for n in needles)), None):
                found.setdefault(what, {})[name] = how
    return found
