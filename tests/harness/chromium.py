"""A headless Chromium for Playwright to drive: the one on PATH, or else Debian's, unpacked into the cache."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from .install import debian_prefix

# Nothing but the server under test has a name or an address.
OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FONTS = """<fontconfig><include ignore_missing="yes">/etc/fonts/fonts.conf</include>
<dir>{usr}/share/fonts</dir><cachedir>{cache}</cachedir></fontconfig>"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with tempfile.TemporaryDirectory(prefix="penstock-chromium-") as folder, sync_playwright() as playwright:
        environment: dict[str, str | float | bool] = {**os.environ}
        program = shutil.which("chromium")
        if not program:
            usr = debian_prefix("chromium", ["chromium", "fonts-wqy-microhei"])
            program = str(usr / "lib/chromium/chromium")
            fonts = Path(folder) / "fonts.conf"
            fonts.write_text(FONTS.format(usr=usr, cache=folder))
            libraries = usr / "lib/x86_64-linux-gnu"
            environment |= {"FONTCONFIG_FILE": str(fonts), "LD_LIBRARY_PATH": f"{libraries}:{libraries}/pulseaudio"}
        with playwright.chromium.launch(
            executable_path=program, env=environment, args=[*OFFLINE, "--disable-gpu"]
        ) as browser:
            yield browser
