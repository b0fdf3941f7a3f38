"""Typical work for each command family, and the ways of sending it."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.collections_suite import QUEUED, VALUE, digest
from benchmark.server import Server
from benchmark.throughput import OK, bulk

TEN = [f"mem:{number:012}" for number in range(10)]
#: One of those ten, and a member that is not among them.
MEMBER, FRESH = "mem:{m:10}", f"new:{{n:{10**12}}}"


@dataclass(frozen=True)
class Step:
    command: str
    #: The start of its reply, and of that in RESP3 if it differs.
    reply: str
    reply3: str = ""


@dataclass(frozen=True)
class Family:
    """Its steps leave the keys as large as they found them."""

    name: str
    #: Makes one key. In this and the steps, @ stands for the key.
    preload: str
    steps: Sequence[Step]

    def with_key(self, command: str, order: str, keys: int) -> str:
        return command.replace("@", f"f{FAMILIES.index(self):02}:{{{order}:{keys}}}")

    def commands(self, keys: int) -> list[str]:
        return [self.with_key(step.command, "k", keys) for step in self.steps]

    def fill(self, server: Server, keys: int) -> None:
        reply = "+" if self.preload.startswith("SET") else "$" if "XADD" in self.preload else ":"
        server.fill(keys, self.with_key(self.preload, "n", keys), reply)
        script = self.script()[0]
        server.fill(1, f'SCRIPT LOAD "{script}"', bulk(40, digest(script)))

    def plain(self, keys: int, resp3: bool = False) -> list[str]:
        return [text for command, step in zip(self.commands(keys), self.steps)
                for text in (command, resp3 and step.reply3 or step.reply)]

    def in_multi(self, keys: int) -> list[str]:
        queued = [text for command in self.commands(keys) for text in (command, QUEUED)]
        return ["MULTI", OK, *queued, "EXEC", rf"*{len(self.steps)}\r\n"]

    def script(self) -> tuple[str, list[str]]:
        """A script of all the steps, and the placeholders that are its arguments."""
        arguments: list[str] = []

        def in_lua(word: str) -> str:
            if "{" not in word:
                return "KEYS[1]" if word == "@" else f"'{word}'"
            if word not in arguments:
                arguments.append(word)
            return f"ARGV[{arguments.index(word) + 1}]"

        calls = [f"redis.call({', '.join(map(in_lua, step.command.split()))})"
                 for step in self.steps]
        return " ".join([*calls[:-1], "return", calls[-1]]), arguments

    def in_script(self, keys: int) -> list[str]:
        script, arguments = self.script()
        command = " ".join(["EVALSHA", digest(script), "1", "@", *arguments])
        return [self.with_key(command, "k", keys), self.steps[-1].reply]


STRING = f"SET @ {VALUE}"
PAIRS = " ".join(f"{member} {VALUE}" for member in TEN)
SCORED = " ".join(f"{score} {member}" for score, member in enumerate(TEN))

FAMILIES = [
    Family("Strings", STRING, [Step(STRING, OK), Step("APPEND @ x", ":33"),
                               Step("GETRANGE @ 0 9", bulk(10)), Step("GET @", "$33")]),
    Family("Counters", "SET @ 0", [Step("INCR @", ":"), Step("DECRBY @ 1", ":"),
                                   Step("INCRBYFLOAT @ 2", "$")]),
    Family("Keys", STRING, [Step("EXPIRE @ 3600", ":1"), Step("TTL @", ":"), Step("TYPE @", "+s"),
                            Step("PERSIST @", ":"), Step("EXISTS @", ":1")]),
    Family("Hashes", f"HSET @ {PAIRS}", [
        Step(f"HSET @ {MEMBER} {VALUE}", ":0"), Step(f"HGET @ {MEMBER}", bulk(32)),
        Step("HINCRBY @ visits 1", ":"), Step("HGETALL @", "*22", "%11")]),
    Family("Field deadlines", f"HSETEX @ EX 3600 FIELDS 10 {PAIRS}", [
        Step(f"HSETEX @ EX 3600 FIELDS 1 {MEMBER} {VALUE}", ":1"),
        Step(f"HEXPIRE @ 7200 FIELDS 1 {MEMBER}", r"*1\r\n:1"),
        Step(f"HTTL @ FIELDS 1 {MEMBER}", r"*1\r\n:")]),
    Family("Lists", f"RPUSH @ {' '.join(TEN)}", [
        Step(f"LPUSH @ {FRESH}", ":"), Step("LINDEX @ 5", bulk(16)), Step("RPOP @", bulk(16)),
        Step("LRANGE @ 0 9", "*10")]),
    Family("Sets", f"SADD @ {' '.join(TEN)}", [
        Step(f"SADD @ {FRESH}", ":1"), Step(f"SISMEMBER @ {MEMBER}", ":1"),
        Step(f"SREM @ {FRESH}", ":1"), Step("SMEMBERS @", "*", "~")]),
    Family("Sorted sets", f"ZADD @ {SCORED}", [
        Step(f"ZADD @ {{s:10}} {FRESH}", ":1"), Step(f"ZINCRBY @ 1 {MEMBER}", "$", ","),
        Step(f"ZRANK @ {MEMBER}", ":"), Step(f"ZREM @ {FRESH}", ":1"),
        Step("ZRANGE @ 0 9 WITHSCORES", "*20", "*10")]),
    Family("Streams", f"XADD @ * body {VALUE}", [
        Step(f"XADD @ MAXLEN 10 * body {VALUE}", "$"), Step("XLEN @", ":"),
        Step("XREVRANGE @ + - COUNT 1", r"*1\r\n")]),
    Family("Publishing", STRING, [Step(f"PUBLISH @ {VALUE}", ":0")]),
    Family("Server", STRING, [Step("PING", "+PONG"), Step("TIME", "*2"), Step("DBSIZE", ":")]),
]
