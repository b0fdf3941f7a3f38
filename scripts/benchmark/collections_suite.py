"""Counters, collections, transactions and scripts."""

import hashlib
import operator
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmark.keys_suite import fill_keys
from benchmark.server import Server
from benchmark.targets import Target, lowest, share_of_valkey, times_faster_peer
from benchmark.throughput import OK, PADDING, Job, amount, bulk, describe_keys, throughput
from benchmark.trial import Row, Sample, Settings, Trial

Operations = Mapping[str, Sequence[str]]

LEVEL = times_faster_peer(1)
QUEUED = r"+QUEUED\r\n"
ONE = r":1\r\n"
VALUE = PADDING + "0" * 12
SMALL = 10

RELEASE_LOCK = ("if redis.call('GET', KEYS[1]) == ARGV[1] then "
                "return redis.call('DEL', KEYS[1]) else return 0 end")
RATE_LIMIT = ("local used = redis.call('INCR', KEYS[1]) "
              "if used == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end return used")
TRANSFER = ("redis.call('DECRBY', KEYS[1], ARGV[1]) "
            "return redis.call('INCRBY', KEYS[2], ARGV[1])")


def digest(script: str) -> str:
    return hashlib.sha1(script.encode()).hexdigest()


def load_scripts(server: Server) -> None:
    for script in RELEASE_LOCK, RATE_LIMIT, TRANSFER:
        server.fill(1, f'SCRIPT LOAD "{script}"', bulk(40, digest(script)))


def array(count: int, element: str) -> str:
    return rf"*{count}\r\n" + element * count


def at_both_depths(work: Sequence[Operations], with_cpu: bool = False) -> list[Job]:
    return [Job(operations, depth, LEVEL, with_cpu) for operations in work for depth in (1, 32)]


def strings(settings: Settings) -> Trial:
    pairs = [describe_keys(settings.million, name) for name in "abcdefghij"]
    number = f"{{k:{settings.million // 10}}}"
    lock = f"lck:{{each:{settings.million}}}"

    def preload(server: Server) -> None:
        fill_keys(server, settings.million)
        load_scripts(server)

    return throughput(settings, preload, at_both_depths([
        {"INCR": (f"INCR cnt:{number}", ":")},
        {"MGET of 10": ("MGET " + " ".join(key for key, _ in pairs),
                        r"*10\r\n" + "".join(bulk(32, value) for _, value in pairs))},
        {"MSET of 10": ("MSET " + " ".join(f"{key} {value}" for key, value in pairs), OK)},
        {"MULTI of INCR and EXPIRE": ("MULTI", OK, f"INCR txn:{number}", QUEUED,
                                      f"EXPIRE txn:{number} 3600", QUEUED, "EXEC", r"*2\r\n:")},
        {"Lock by SET NX PX": (f"SET {lock} {VALUE} NX PX 3600000", OK),
         "Lock-release script": (f"EVALSHA {digest(RELEASE_LOCK)} 1 {lock} {VALUE}", ONE)},
        {"Rate-limit script": (f"EVALSHA {digest(RATE_LIMIT)} 1 lim:{number} 3600", ":")},
    ]))


def across_partitions(settings: Settings) -> Trial:
    payer, payee = (f"acc:{{{name}:{settings.million // 10}}}" for name in "ab")
    return throughput(settings, load_scripts, at_both_depths([
        {"Two cores: MULTI on two keys": ("MULTI", OK, f"DECRBY {payer} 1", QUEUED,
                                          f"INCRBY {payee} 1", QUEUED, "EXEC", r"*2\r\n:")},
        {"Two cores: script on two keys": (f"EVALSHA {digest(TRANSFER)} 2 {payer} {payee} 1", ":")},
    ], with_cpu=True), share_cores=True)


def memory(of_what: str, fill: Callable[[Server], None]) -> Trial:
    row = Row(f"Memory: {of_what}", "{:.1f} MB", share_of_valkey(1))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        empty = server.resident_bytes()
        fill(server)
        time.sleep(1.5)
        yield [Sample(row, (server.resident_bytes() - empty) / 1e6)]

    return Trial([row], measure)


@dataclass(frozen=True)
class Kind:
    name: str
    add: str
    #: The arguments that add one member, given its 12-digit number.
    member: str


HASH = Kind("hash", "HSET", "mem:{0} " + VALUE)
LIST = Kind("list", "LPUSH", "mem:{0}")
SET = Kind("set", "SADD", "mem:{0}")
SORTED_SET = Kind("sorted set", "ZADD", "{0} mem:{0}")


@dataclass(frozen=True)
class Collections:
    kind: Kind
    count: int
    size: int

    def key(self, order: str) -> str:
        return f"col:{{{order}:{self.count}}}"

    def fill(self, server: Server) -> None:
        numbers = [f"{{n:{self.size}}}"]
        if self.count > 1:
            numbers = [f"{number:012}" for number in range(self.size)]
        members = " ".join(map(self.kind.member.format, numbers))
        server.fill(self.count * self.size // len(numbers),
                    f"{self.kind.add} {self.key('n')} {members}", ":")

    def work(self) -> list[Operations]:
        """Rounds of adding alternate with rounds of popping, on the same collections."""
        anywhere, each = self.key("k"), self.key("each")
        fresh = f"new:{{n:{10**12}}}"
        start = 0 if self.size == SMALL else self.size // 2
        overwrite = f"HSET {anywhere} {HASH.member.format(f'{{m:{self.size}}}')}"
        work: dict[Kind, list[Operations]] = {
            HASH: [{"HSET": (overwrite, r":0\r\n")}],
            LIST: [{"LRANGE of 10": (f"LRANGE {anywhere} 0 9", array(10, bulk(16)))},
                   {"LPUSH": (f"LPUSH {each} {fresh}", ":"), "RPOP": (f"RPOP {each}", bulk(16))}],
            SET: [{"SADD": (f"SADD {each} {fresh}", ONE), "SPOP": (f"SPOP {each}", bulk(16))}],
            SORTED_SET: [
                {"ZRANGE of 10": (f"ZRANGE {anywhere} {start} {start + 9}", array(10, bulk(16)))},
                {"ZADD": (f"ZADD {each} {{s:{self.size}}} {fresh}", ONE),
                 "ZPOPMIN": (f"ZPOPMIN {each}", r"*2\r\n" + bulk(16))}],
        }
        if self.size == SMALL:
            work[HASH].append({"HGETALL": (f"HGETALL {anywhere}",
                                           r"*20\r\n" + (bulk(16) + bulk(32, VALUE)) * 10)})
        return [{f"{name}, {amount(self.size)} members": steps for name, steps in group.items()}
                for group in work[self.kind]]

    def speed(self, settings: Settings) -> Trial:
        return throughput(settings, self.fill, at_both_depths(self.work()))

    def memory(self) -> Trial:
        return memory(f"{self.kind.name}, {amount(self.count)} of {amount(self.size)} members",
                      self.fill)


def whole_hash(settings: Settings) -> Trial:
    """One reply is tens of megabytes, so these are timed one at a time."""
    large = Collections(HASH, 1, settings.million)
    row = Row(f"HGETALL, {amount(large.size)} members, one at a time", "{:.1f} ms",
              Target("≤ 1x faster peer", operator.le, 1, lowest))

    def measure(server: Server, _: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        large.fill(server)
        for _repeat in range(settings.repeats):
            run = server.bench("load", f"HGETALL {large.key('n')}", rf"*{2 * large.size}\r\n",
                               connections=1, seconds=settings.seconds)
            yield [Sample(row, run["p50_ms"], run["client_cpu_s"] / run["elapsed_s"])]

    return Trial([row], measure)


def trials(settings: Settings) -> list[Trial]:
    shapes = [Collections(kind, settings.million // size, size)
              for kind in (HASH, LIST, SET, SORTED_SET) for size in (SMALL, settings.million)]
    return [strings(settings), across_partitions(settings), whole_hash(settings),
            *(shape.speed(settings) for shape in shapes), *(shape.memory() for shape in shapes)]
