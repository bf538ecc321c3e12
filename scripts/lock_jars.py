"""Make a jar lock: resolve Maven coordinates, and list each jar's SHA-256 and repository path.

For maintainers; it needs Maven, which users do not.

    python scripts/lock_jars.py graphrec/db/local/locks/5.26.30.lock org.neo4j:neo4j:5.26.30
"""

import argparse
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphrec</groupId><artifactId>lock</artifactId><version>0</version>
  <dependencies>{}</dependencies>
</project>"""
DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)
PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"


def resolve(coordinates: list[str], repository: Path) -> list[Path]:
    """The runtime class path, as Maven picks it."""
    with tempfile.TemporaryDirectory() as folder:
        dependencies = "".join(DEPENDENCY.format(*each.split(":")) for each in coordinates)
        Path(folder, "pom.xml").write_text(POM.format(dependencies))
        command = ["mvn", "--quiet", "--batch-mode", "--strict-checksums"]
        command += [f"-Dmaven.repo.local={repository}", f"{PLUGIN}:build-classpath"]
        command += ["-DincludeScope=runtime", "-Dmdep.outputFile=classpath"]
        subprocess.run(command, cwd=folder, check=True)
        entries = Path(folder, "classpath").read_text().split(os.pathsep)
    return sorted(Path(entry) for entry in entries if entry.endswith(".jar"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lock", type=Path)
    parser.add_argument("coordinates", nargs="+", metavar="GROUP:ARTIFACT:VERSION")
    arguments = parser.parse_args()

    repository = Path.home() / ".m2" / "repository"
    lines = [f"# {' '.join(arguments.coordinates)}"]
    for jar in resolve(arguments.coordinates, repository):
        digest = hashlib.sha256(jar.read_bytes()).hexdigest()
        lines.append(f"{digest}  {jar.relative_to(repository).as_posix()}")
    arguments.lock.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
