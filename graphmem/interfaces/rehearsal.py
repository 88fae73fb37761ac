"""Everyday calls on made-up data. The private server records them, to have their classes ready when it starts."""

import zlib

from graphmem.client import GraphMem

_NOTES = ["I live in Porto", "I moved to Braga", "I like tea", "I like tea.", "Braga has a market", "Tea means leaves"]


class _Checksums:
    """Stands in for a model, which this must not download."""

    def embed(self, texts: list[str]) -> list[list[float]]:
        return [[1 + (zlib.crc32(text.encode()) >> shift) % 16 for shift in range(0, 32, 4)] for text in texts]


def main() -> None:
    with GraphMem(user="rehearsal", embedder=_Checksums(), small_scope=0) as mem:
        notes = mem.add_many({"text": text, "at": f"2020-0{month}"} for month, text in enumerate(_NOTES, 1))
        mem.add("A locker", key="locker")
        mem.add_messages([{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}])
        mem.flush(timeout=600)
        for query in _NOTES:
            mem.search(query)
        mem.search("latest tea in 2020", since="2019")
        mem.history(mem.update(notes[0], text="I lived in Porto"))
        mem.list()
        mem.admin.stats()
        mem.clear()


if __name__ == "__main__":
    main()
