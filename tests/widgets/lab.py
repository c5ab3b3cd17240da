"""Real Jupyter front ends on localhost, driven through Chromium. Shared with the benchmarks."""

import base64
import io
import json
import os
import secrets
import shutil
import socket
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


_HOMES = {
    "JUPYTERLAB_SETTINGS_DIR": "settings",
    "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    "JUPYTER_RUNTIME_DIR": "runtime",
    "JUPYTER_CONFIG_DIR": "config",
    "JUPYTER_DATA_DIR": "data",
    "IPYTHONDIR": "ipython",
}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        expect.set_options(timeout=1000 * PATIENCE)
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def running_lab(browser, folder, python=sys.executable, app="jupyterlab"):
    """A `Lab` in JupyterLab or in "notebook", whose files all live in `folder`."""
    for name, values in _SETTINGS.items():
        file = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    token = secrets.token_hex()
    command = [python, "-m", app, "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    command += [f"--ServerApp.root_dir={folder}", f"--IdentityProvider.token={token}"]
    command += ["--LabApp.extension_manager=readonly"]  # The default would ask a package index.
    path = "lab/tree" if app == "jupyterlab" else "notebooks"
    notebook = write_notebook(folder, "")
    with _serving(command, folder) as url, browser.new_context() as context:
        yield Lab(context, f"{url}/{path}/{notebook.name}?token={token}", notebook)


@contextmanager
def running_voila(browser, folder, code):
    """A `View` of what `code` displays."""
    command = [sys.executable, "-m", "voila", write_notebook(folder, code), "--Voila.ip=127.0.0.1"]
    with _serving(command, folder) as url, browser.new_context() as context:
        yield View(context, url)


def write_notebook(folder, code):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=kernel)
    nbformat.write(notebook, folder / "test.ipynb")
    return folder / "test.ipynb"


@contextmanager
def _serving(command, folder):
    """The server's address, once it listens. Binder's version cannot choose a port itself."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {name: str(folder / home) for name, home in _HOMES.items()}
    with (folder / "server.log").open("w") as log:
        command = [*command, "--no-browser", f"--port={port}"]
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE
        while not _is_listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"No server started:\n{(folder / 'server.log').read_text()}")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(PATIENCE)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class View:
    """A page with explorers on it."""

    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.set_viewport_size({"width": 1240, "height": 1200})
        self.page.set_default_timeout(1000 * PATIENCE)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.goto(url)

    def settle(self):
        """Wait until every change that the canvas knows of is answered and painted."""
        self.page.wait_for_function("""() => !document.querySelector(".repsel [aria-busy=true]")""")
        self.page.evaluate(
            """async () => {
                do for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
                while (document.querySelector("[data-gliding]"));
            }"""
        )


class Lab(View):
    """One notebook of one cell, with one kernel."""

    def __init__(self, context, url, notebook):
        super().__init__(context, url)
        self.notebook = notebook
        self.wait_for_kernel()
        if self.page.evaluate(
            "() => jupyterapp.name === 'JupyterLab' && !jupyterapp.shell.leftCollapsed"
        ):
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
        output = self.page.locator(".jp-Notebook .jp-OutputArea")
        failures = output.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        assert not failures.all_inner_texts(), failures.all_inner_texts()
        return output

    def show(self, code):
        """Run code that displays an explorer, and wait until that is drawn."""
        output = self.run(code)
        output.locator(".repsel-surface").first.wait_for()
        self.settle()
        return output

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

    def wait_until(self, expression, value):
        """For a change by an ipywidget, of which the canvas hears nothing until it is answered."""
        deadline = time.monotonic() + PATIENCE
        while self.value(expression) != value:
            assert time.monotonic() < deadline, f"{expression} never became {value}"
            self.page.wait_for_timeout(50)

    def trust(self):
        """Sign the notebook's file, as the server does with one that it saved itself."""
        homes = {name: str(self.notebook.parent / home) for name, home in _HOMES.items()}
        command = [sys.executable, "-m", "jupyter", "trust", self.notebook]
        subprocess.run(command, env=os.environ | homes, check=True, capture_output=True)

    def set_theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(f"[data-jp-theme-name='JupyterLab {name}']", state="attached")
        self.wait_for_kernel()
        self.settle()


def pixels(canvas):
    """What a canvas holds, as an array of shape (height, width, 4)."""
    encoded = canvas.evaluate("canvas => canvas.toDataURL()").split(",")[1]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGBA")).astype(int)
