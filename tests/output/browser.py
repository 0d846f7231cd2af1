"""Drives a headless Chromium over a pair of pipes. It resolves no name and listens on no port."""
import base64
import contextlib
import json
import os
import select
import subprocess
import tempfile

PATIENCE = 120
FLAGS = [
    "--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-extensions", "--disable-default-apps", "--disable-breakpad", "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-dev-shm-usage",
    "--no-sandbox",  # which root cannot have; the only pages are our own
]


class Browser:
    def __init__(self, profile):
        commands, self.writer = os.pipe()
        self.reader, answers = os.pipe()
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec chromium "$@" 3<&{commands} 4>&{answers}', "-", *FLAGS,
             f"--user-data-dir={profile}", "about:blank"],
            pass_fds=(commands, answers), env={**os.environ, "HOME": profile},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers)
        self.unread, self.events, self.count, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.reader], [], [], PATIENCE)[0]
            more = os.read(self.reader, 1 << 20) if ready else b""
            if not more:
                raise SystemExit("Bail out! Chromium does not answer")
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        self.count += 1
        command = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.writer, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.count:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def seen(self, method):
        """The parameters of such events since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events = []
        self.call("Page.navigate", url=f"file://{os.path.abspath(path)}")
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())

    def look(self, width=1200, scheme="light", media="screen"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", media=media,
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           includeCommandLineAPI=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"$$({json.dumps(selector)}).map(found => found.textContent.trim())")

    def point(self, selector, text=None, click=False):
        """Moves the mouse to the first element that matches, and has the text if one is given."""
        x, y = self.value(f"""{{
            const text = {json.dumps(text)}, found = $$({json.dumps(selector)}).find(
                each => text === null || each.textContent.trim() === text);
            found.scrollIntoView({{ block: "center" }});
            const box = found.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self, path):
        size = self.value("({ width: innerWidth, height: document.body.offsetHeight })")
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True,
                            clip={"x": 0, "y": 0, "scale": 1, **size})
        with open(path, "wb") as file:
            file.write(base64.b64decode(picture["data"]))


@contextlib.contextmanager
def browser():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        started = Browser(profile)
        try:
            yield started
        finally:
            os.close(started.writer)  # at which it leaves
            try:
                started.process.wait(PATIENCE)
            finally:
                started.process.kill()
