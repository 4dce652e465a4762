"""Installs server programs into a cache folder. The system's own packages and services are left alone."""

import fcntl
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
IS_ROOT = os.geteuid() == 0
# PostgreSQL refuses to run as root, and no other user can read root's home.
CACHE_HOME = Path("/var/cache") if IS_ROOT else Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def conda_prefix(name: str) -> Path:
    """Returns the folder of the environment in scripts/environments/NAME.yml."""
    command = [SCRIPTS / "conda-prefix", SCRIPTS / "environments" / f"{name}.yml"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(CACHE_HOME)}
    return Path(subprocess.check_output(command, env=environment, text=True).strip())


def debian_prefix(name: str, packages: list[str]) -> Path:
    """Unpacks Debian packages, with the dependencies that this machine lacks, and returns their usr folder."""
    folder = CACHE_HOME / "penstock" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"Installing {' '.join(packages)} into {folder}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                unpacked = Path(scratch) / "unpacked"
                for archive in _download(packages, Path(scratch)):
                    subprocess.run(["dpkg", "--extract", archive, unpacked], check=True)
                unpacked.rename(folder)
    return folder / "usr"


def _download(packages: list[str], folder: Path) -> list[Path]:
    folder.chmod(0o755)  # apt downloads as a user of its own
    for part in ("lists", "archives"):
        (folder / part / "partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::lists={folder}/lists", f"-oDir::Cache={folder}", "-oDebug::NoLocking=1"]
    download = ["install", "--download-only", "--reinstall", "--no-install-recommends", *packages]
    for arguments in (["update"], download):
        subprocess.run([*apt, *arguments], check=True, stdout=sys.stderr)
    return sorted((folder / "archives").glob("*.deb"))
