"""Runs an installed tree on a machine that has nothing else: no conda, compiler, checkout, shell or time zones."""

import shlex
import shutil
import subprocess
from pathlib import Path

INSTALLED_AT = "/opt/data tools/penstock"
GLIBC = ["libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1"]
LOADER = Path("/lib64/ld-linux-x86-64.so.2")


class BareMachine:
    """`launcher` stands for bin/penstock. It sees glibc, the tree, the test's folder and what `add` brought."""

    def __init__(self, tree, root, folder):
        self.root = root
        self.add(LOADER, LOADER)
        for name in GLIBC:
            self.add(library := LOADER.resolve().with_name(name), library)
        mounts = {INSTALLED_AT: tree, "/dev": "/dev", "/proc": "/proc", str(folder): folder}
        steps = []
        for place, origin in mounts.items():
            self._inside(place).mkdir(parents=True)
            steps.append(shlex.join(["mount", "--rbind", str(origin), str(self._inside(place))]))
        steps.append(shlex.join(["mount", "-o", "remount,bind,ro", str(self._inside(INSTALLED_AT))]))
        self._inside("/tmp").mkdir(exist_ok=True)
        enter = ["exec", "unshare", f"--root={root}", f"--wd={folder}", f"{INSTALLED_AT}/bin/penstock"]
        script = " && ".join([*steps, shlex.join(enter) + ' "$@"'])
        self.launcher = root / "launch"
        self.launcher.write_text(
            f'#!/bin/sh\nexec unshare --map-root-user --mount sh -c {shlex.quote(script)} - "$@"\n'
        )
        self.launcher.chmod(0o755)

    def add(self, file, place):
        self._inside(place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, self._inside(place))

    def _inside(self, place):
        return self.root / Path(place).relative_to("/")


def install_from_a_clone(checkout, folder):
    """The clone is built at the checkout's path, where the compiler's cache has every file that is committed."""
    clone, tree = folder / "clone", folder / "installed here"
    subprocess.run(["git", "clone", "--quiet", checkout.as_uri(), clone], check=True)
    script = """
        mount --bind "$1" "$2" && cd "$2" && unset PENSTOCK_BUILD_DIR && scripts/build &&
        "$(scripts/conda-prefix environment.yml)/bin/cmake" --install build --prefix "$3"
    """
    subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", clone, checkout, tree], check=True
    )
    shutil.rmtree(clone)
    return tree
