"""Firefox without a screen, driven by Marionette. Playwright drives only a build of its own."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

# Marionette's own defaults switch off most use of the network too, but only once it has started.
_PREFERENCES = {
    "marionette.port": 0,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "browser.download.folderList": 2,
}


def waited_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "Firefox took too long"
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, stream, downloads):
        self._stream, self.downloads = stream, downloads
        self._receive()
        self._ask("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _ask(self, command, **arguments):
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def goto(self, address):
        self._ask("Navigate", url=address)

    def resize(self, width):
        self._ask("SetWindowRect", width=width, height=900)

    def evaluate(self, expression):
        return self._ask("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        (element,) = self._ask("FindElement", using="css selector", value=selector).values()
        self._ask("ElementClick", id=element)


@contextmanager
def started(program, folder):
    profile, downloads = folder / "profile", folder / "downloads"
    profile.mkdir(), downloads.mkdir()
    preferences = _PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    words = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}, **quiet) as it:
        try:
            told = profile / "MarionetteActivePort"
            port = int(waited_for(lambda: told.exists() and told.read_text()))
            with socket.create_connection(("127.0.0.1", port), 120) as connection:
                yield Firefox(connection.makefile("rwb"), downloads)
        finally:
            it.terminate()
