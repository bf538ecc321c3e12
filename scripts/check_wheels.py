"""Check that graphrec installs from wheels alone on each platform that the README names."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
OLDEST_PYTHON = "3.11"

# Each platform's Python, and the packages that have no wheel for it. The README names those too.
PLATFORMS = {
    "x86_64-manylinux_2_28": (OLDEST_PYTHON, []),
    "aarch64-manylinux_2_28": (OLDEST_PYTHON, []),
    "x86_64-apple-darwin": (OLDEST_PYTHON, ["torch"]),
    "aarch64-apple-darwin": (OLDEST_PYTHON, []),
    "x86_64-pc-windows-msvc": (OLDEST_PYTHON, []),
    "aarch64-pc-windows-msvc": ("3.14", ["pyarrow", "scikit-network", "torch"]),
}


def resolves(platform: str, python: str, lacking: list[str]) -> bool:
    target = ["--python-platform", platform, "--python-version", python]
    with tempfile.TemporaryDirectory() as folder:
        excluded, chosen = Path(folder, "excluded.txt"), Path(folder, "chosen.txt")
        excluded.write_text("\n".join(lacking))
        # An installer takes the newest release, wheel or not, so the versions are chosen first.
        choice = [PROJECT, "--all-extras", "--excludes", excluded, "--output-file", chosen]
        check = [chosen, "--no-deps", "--only-binary", ":all:"]
        failed = compile_fails(*choice, *target) or compile_fails(*check, *target)
    but = f", but for {', '.join(lacking)}" if lacking else ""
    print(f"{'FAILED' if failed else 'ok':8}{platform}, Python {python}{but}")
    return not failed


def compile_fails(*arguments: str | Path) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", *arguments]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    return subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode != 0


if __name__ == "__main__":
    results = [resolves(platform, *terms) for platform, terms in PLATFORMS.items()]
    sys.exit(not all(results))
