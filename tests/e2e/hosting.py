"""A `cartwright` that listens on loopback, and clients for its roles."""

import http.client
import json
import subprocess
from urllib.parse import urlencode, urlsplit

from harness import BIN, Server


class Guest(Server):
    """One kept connection. Commands are methods, as on stdio."""

    def __init__(self, connection, token):
        self.connection = connection
        self.headers = {"Authorization": f"Bearer {token}"}

    def fetch(self, method, path, body=None, **headers):
        """The status and the body. A header that is None is left out."""
        sent = {name: text for name, text in (self.headers | headers).items() if text is not None}
        self.connection.request(method, path, body, sent)
        response = self.connection.getresponse()
        return response.status, response.read()

    def send(self, line):
        return json.loads(self.fetch("POST", "/rpc", line)[1])

    def close(self):
        self.connection.close()


class Host:
    def __init__(self, *arguments, listen="127.0.0.1:0", **options):
        """`arguments` begin with the subcommand. Only `serve` prints its URL on stdout."""
        command = [BIN, *map(str, arguments), "--listen", listen, "--json"]
        beside = arguments[0] != "serve"
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe if beside else None, **options
        )
        facts = json.loads((self.process.stderr if beside else self.process.stdout).readline())
        self.url, self.tokens = facts["url"], facts["tokens"]
        self.address = urlsplit(self.url).netloc
        self.guests = []

    def link(self, role):
        return f"{self.url}#token={self.tokens[role]}"

    def guest(self, role, tls=None):
        connection = (
            http.client.HTTPSConnection(self.address, timeout=60, context=tls)
            if tls
            else http.client.HTTPConnection(self.address, timeout=60)
        )
        self.guests.append(Guest(connection, self.tokens[role]))
        return self.guests[-1]

    def socket_url(self, role, console="main"):
        query = urlencode({"token": self.tokens[role], "console": console})
        return f"ws://{self.address}/ws?{query}"

    def watch(self, role, console="main", **options):
        from websockets.sync.client import connect  # here, since conftest.py imports this file

        return connect(
            self.socket_url(role, console),
            proxy=None,
            close_timeout=1,
            ping_interval=None,
            **options,
        )

    def close(self, status=0):
        for guest in self.guests:
            guest.close()
        if not self.process.stdout.closed:
            self.process.terminate()
            self.process.communicate(timeout=60)
            assert self.process.returncode == status


def news_until(socket, wanted):
    """The messages up to one that `wanted` accepts. A picture is {"type": "picture", "png"}."""
    messages = []
    while not messages or not wanted(messages[-1]):
        data = socket.recv(timeout=30)
        is_picture = isinstance(data, bytes)
        messages.append({"type": "picture", "png": data} if is_picture else json.loads(data))
    return messages


def begin_game(game, **where):
    """Lanternfall from power-on to the first step on a map."""
    game.advance(frames=120, **where)
    game.press(buttons=["start"], **where)
    game.select_menu_entry(entry="NEW GAME", action_id="new game", **where)
    game.enter_text(text="Robin", **where)
    game.advance_dialog(**where)
