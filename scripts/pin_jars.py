"""Regenerate graphmem/local/jars.txt: `python scripts/pin_jars.py NEO4J_VERSION`. Needs Maven's `mvn`."""

import argparse
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

PINS = Path(__file__).resolve().parent.parent / "graphmem" / "local" / "jars.txt"
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphmem</groupId><artifactId>pins</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
  </dependency></dependencies>
</project>"""


def resolve(version: str, repository: Path) -> list[Path]:
    """The server's class path, in Maven's order."""
    maven = shutil.which("mvn")
    if maven is None:
        raise SystemExit("Install Maven first: `mvn` is not on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(version=version))
        options = [f"-Dmaven.repo.local={repository}", "-Dmdep.outputFile=classpath", "-DincludeScope=runtime"]
        subprocess.run(
            [maven, "-q", "--strict-checksums", "dependency:build-classpath", *options], cwd=folder, check=True
        )
        return [Path(jar) for jar in Path(folder, "classpath").read_text().strip().split(os.pathsep)]


def pin(jar: Path, repository: Path) -> str:
    content = jar.read_bytes()
    return f"{hashlib.sha256(content).hexdigest()} {len(content)} {jar.relative_to(repository).as_posix()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="a release of Neo4j Community, such as 2026.08.1")
    parser.add_argument("--repository", type=Path, default=Path.home() / ".m2" / "repository", help="Maven's cache")
    arguments = parser.parse_args()
    repository = arguments.repository.resolve()
    pins = [pin(jar, repository) for jar in resolve(arguments.version, repository)]
    header = "# SHA-256, bytes and repository path, in class path order. Written by scripts/pin_jars.py."
    PINS.write_text("\n".join([header, *pins, ""]), newline="\n")
    print(f"Pinned {len(pins)} jars in {PINS}")


if __name__ == "__main__":
    main()
