"""`cartwright mcp` spoken to line by line, without a client library."""

import json
import subprocess

from harness import BIN, Server


def fields_of(text):
    """A tool's result with its game content put back among the other fields."""
    fields = json.loads(text)
    return fields | fields.pop("game_content", {})


class Pipe(Server):
    def __init__(self, *arguments, **options):
        command = [BIN, "mcp", *map(str, arguments)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )

    def request(self, method, /, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.send(json.dumps(message).encode() + b"\n")

    def use(self, tool, /, *, fails=False, **arguments):
        result = self.call("tools/call", name=tool, arguments=arguments)
        assert result["isError"] == fails, result["content"][0]
        return fields_of(result["content"][0]["text"])

    def refused(self, tool, /, **arguments):
        return self.use(tool, fails=True, **arguments)
