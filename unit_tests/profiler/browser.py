# SPDX-License-Identifier: Apache-2.0
"""Drives headless Chromium through its DevTools pipe, with a real mouse, keyboard and touch screen."""

import json
import subprocess
from pathlib import Path

from harness import Json, ProfilerTest, setting

# Containers seldom allow Chromium's sandbox, and the page is our own.
OPTIONS = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"]
OFFLINE = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
KEY_CODES = {"Tab": 9, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}


class Page:
    def __init__(self, directory: Path) -> None:
        command = [setting("CHROMIUM"), *OPTIONS, *OFFLINE, f"--user-data-dir={directory}"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.errors: list[Json] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def close(self) -> None:
        self.process.communicate(timeout=60)  # it leaves when the pipe closes

    def receive(self) -> Json:
        assert self.process.stdout
        text = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has ended"
            text += byte
        message = json.loads(text)
        if message.get("method") == "Runtime.exceptionThrown":
            self.errors.append(message["params"])
        return message

    def call(self, method: str, **parameters: object) -> Json:
        assert self.process.stdin
        request = {"id": 1, "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        assert "result" in message, message
        return message["result"]

    def load(self, path: Path, width: int) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False
        )
        self.call("Page.navigate", url=path.as_uri())
        while self.receive().get("method") != "Page.loadEventFired":
            pass

    def value(self, script: str) -> Json:
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def each(self, selector: str, expression: str) -> Json:
        """The expression for each `node` that is shown."""
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{nodes}.filter((node) => node.checkVisibility()).map((node) => {expression})")

    def texts(self, selector: str) -> Json:
        return self.each(selector, "node.textContent")

    def section(self, title: str) -> str:
        """A selector of the first section whose title starts so."""
        headings = "[...document.querySelectorAll('h2')]"
        name = "".join(filter(str.isalnum, title))
        self.value(
            f"{headings}.find((h) => h.textContent.startsWith({json.dumps(title)})).parentNode.id = '{name}'"
        )
        return f"#{name}"

    def rows(self, title: str) -> Json:
        cells = "[...node.cells].map((cell) => (cell.querySelector('summary') ?? cell).textContent)"
        return self.each(f"{self.section(title)} tbody tr", cells)

    def legend(self) -> Json:
        """Of the first chart: the labels that are live at its cursor."""
        entries = self.each(
            ".chart:first-child .legend > div", "[...node.children].map((part) => part.textContent)"
        )
        return {name: size for _, name, size in entries if size}

    def centre(self, selector: str, text: str | None = None) -> dict[str, float]:
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        x, y = self.value(
            f"{{ const node = {nodes}.find((node) => [null, node.textContent].includes({json.dumps(text)}));"
            "node.scrollIntoView({ block: 'center' }); const box = node.getBoundingClientRect();"
            "[box.x + box.width / 2, box.y + box.height / 2] }"
        )
        return {"x": x, "y": y}

    def mouse(self, action: str, point: dict[str, float], button: str = "left") -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", button=button, clickCount=1, **point)

    def click(self, selector: str, text: str | None = None) -> None:
        point = self.centre(selector, text)
        self.mouse("Pressed", point)
        self.mouse("Released", point)

    def touch(self, point: dict[str, float]) -> None:
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, *keys: str) -> None:
        for key in keys:
            for action in ("keyDown", "keyUp"):
                self.call(
                    "Input.dispatchKeyEvent",
                    type=action,
                    key=key,
                    windowsVirtualKeyCode=KEY_CODES.get(key, 0),
                )


class PageTest(ProfilerTest):
    def open(self, *profiles: str | Path, width: int = 1200) -> Page:
        """The report as a page. Without Chromium, the rest of the test is skipped."""
        self.stiva("report", *profiles, "--html", "p.html")
        if setting("CHROMIUM").endswith("NOTFOUND"):
            self.skipTest("no Chromium for the page itself")
        page = Page(self.directory / "browser")
        self.addCleanup(page.close)
        self.addCleanup(self.assertEqual, page.errors, [])
        page.load(self.directory / "p.html", width)
        return page
