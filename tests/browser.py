"""Chromium with no network, and a Jupyter server of its own on loopback."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import time
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import Page, expect, sync_playwright

from tests.support import BIN

PATIENCE = 90  # seconds
expect.set_options(timeout=PATIENCE * 1000)
# Whatever runs this leaves a line in the console.
SCRIPT = "console.log('student script ran')"
HOSTILE = f"""<script>{SCRIPT}</script><img src=x onerror="{SCRIPT}"><svg onload="{SCRIPT}"></svg>
<iframe srcdoc="<script>{SCRIPT}</script>"></iframe><img src="https://example.invalid/seen.png">
<a href="javascript:{SCRIPT}">bait</a> <a href="files/javascript:{SCRIPT}">bait</a>"""


@dataclass
class Visit:
    page: Page
    origin: str = "file:"  # the only place that pages may load from
    blocked: list[str] = field(default_factory=list)
    console: list[str] = field(default_factory=list)

    def route(self, route):
        if route.request.url.startswith((self.origin, "file:")):
            route.continue_()
        else:
            self.blocked.append(route.request.url)
            route.abort()

    @property
    def ran_student_script(self):
        return "student script ran" in self.console


def exchange_settings(folder):
    return f"c.Exchange.root = '{folder}/exchange'\nc.Exchange.cache = '{folder}/cache'\n"


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.getenv("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program, args=[no_names])
        context = browser.new_context(viewport={"width": 1280, "height": 1000})
        context.set_default_timeout(PATIENCE * 1000)
        visit = Visit(context.new_page())
        context.route("**/*", visit.route)
        context.on("console", lambda message: visit.console.append(message.text))
        yield visit
        browser.close()


@contextlib.contextmanager
def jupyterlab(visit, root, home):
    """Serves `root`, and logs the browser in. Nothing of the user's own Jupyter is read."""
    token = secrets.token_hex()
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in folders}
    environment |= {"JUPYTER_TOKEN": token}
    (home / folders[0]).mkdir()
    (home / "exchange").mkdir(exist_ok=True)
    (home / folders[0] / "nbgrader_config.py").write_text(exchange_settings(home))
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *("--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    log = home / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [BIN / "jupyter-lab", *options], cwd=root, env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while "is running at" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        (facts,) = (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        visit.origin = f"http://127.0.0.1:{json.loads(facts.read_text())['port']}/"
        visit.page.goto(f"{visit.origin}api/me?token={token}")
        yield visit.origin
    finally:
        server.terminate()
        server.wait()
