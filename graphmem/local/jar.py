"""A jar, as it is pinned."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Jar:
    sha256: str
    size: int
    repository_path: str

    @property
    def name(self) -> str:
        return self.repository_path.rpartition("/")[2]
