"""A real JupyterLab on localhost, driven through Chromium. Shared with the benchmarks."""

import base64
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

PATIENCE = 180  # seconds; the first solve on a loaded machine also compiles the kernels
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}


@contextmanager
def running_lab(folder):
    """A `Lab` whose notebooks, settings and runtime files all live in `folder`."""
    for name, values in _SETTINGS.items():
        file = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    homes = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "IPYTHONDIR": "ipython",
    }
    token = secrets.token_hex()
    environment = os.environ | {name: str(folder / home) for name, home in homes.items()}
    environment |= {"JUPYTER_TOKEN": token, "TQDM_DISABLE": "1"}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--port=0", "--expose-app-in-browser", f"--ServerApp.root_dir={folder}"]
    command += ["--LabApp.extension_manager=readonly"]  # The default would ask a package index.
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        url = _address(server, folder)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            expect.set_options(timeout=1000 * PATIENCE)
            yield Lab(browser, url, token, folder)
    finally:
        server.terminate()
        server.wait(PATIENCE)


def _address(server, folder):
    """The server writes its address to a file once it listens."""
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for file in (folder / "runtime").glob("jpserver-*.json"):
            if (text := file.read_text()).endswith("}"):
                return json.loads(text)["url"]
        time.sleep(0.05)
    raise RuntimeError(f"JupyterLab did not start:\n{(folder / 'server.log').read_text()}")


class Lab:
    """One notebook of one cell, with one kernel."""

    def __init__(self, browser, url, token, folder):
        self.page = browser.new_page(viewport={"width": 1240, "height": 1200})
        self.page.set_default_timeout(1000 * PATIENCE)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.notebook = folder / "test.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = [nbformat.v4.new_code_cell()]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), self.notebook)
        self.page.goto(f"{url}lab/tree/test.ipynb?token={token}")
        self.wait_for_kernel()
        if self.page.evaluate("() => !jupyterapp.shell.leftCollapsed"):
            self.command("application:toggle-left-area")

    def wait_for_kernel(self):
        self.page.wait_for_function(
            """() => {
                const panel = window.jupyterapp?.shell.currentWidget;
                const kernel = panel?.sessionContext?.session?.kernel;
                return kernel?.connectionStatus === "connected" && kernel.status === "idle"
                    && !document.getElementById("jupyterlab-splash");
            }"""
        )

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }"
        self.page.evaluate(script, [name, arguments])

    def run(self, code):
        """Replace the cell with `code`, run it, and return its output area."""
        self.page.mouse.move(0, 0)
        self.page.evaluate(
            """code => {
                const cell = jupyterapp.shell.currentWidget.content.activeCell;
                cell.model.sharedModel.setSource(code);
                cell.inputHidden = true;
            }""",
            code,
        )
        self.command("notebook:run-cell")
        output = self.page.locator(".jp-OutputArea")
        failures = output.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        assert not failures.all_inner_texts()
        return output

    def show(self, code):
        """Run code that displays an explorer, and wait until that is drawn."""
        output = self.run(code)
        output.locator(".repsel-surface").first.wait_for()
        self.settle()
        return output

    def settle(self):
        """Wait until every change is answered and painted."""
        self.page.wait_for_function("""() => !document.querySelector(".repsel[aria-busy=true]")""")
        self.page.evaluate(
            """async () => {
                do for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
                while (document.querySelector("[data-gliding]"));
            }"""
        )

    def value(self, expression, after=""):
        """The value in the kernel, by way of JSON, of an expression `after` some statements."""
        reply = self.page.evaluate(
            """async ([code, value]) => {
                const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
                const request = kernel.requestExecute({ code, user_expressions: { value } });
                return (await request.done).content;
            }""",
            [after, f"__import__('json').dumps({expression}).encode().hex()"],
        )
        assert reply["status"] == "ok", reply
        result = reply["user_expressions"]["value"]
        assert result["status"] == "ok", result
        return json.loads(bytes.fromhex(result["data"]["text/plain"].strip("'")))

    def set_theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(f"[data-jp-theme-name='JupyterLab {name}']", state="attached")
        self.wait_for_kernel()
        self.settle()


def pixels(canvas):
    """What a canvas holds, as an array of shape (height, width, 4)."""
    encoded = canvas.evaluate("canvas => canvas.toDataURL()").split(",")[1]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGBA")).astype(int)
