"""Every command family by every way in, and inputs that vary one at a time from a base."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchmark import pauses
from benchmark.collections_suite import VALUE
from benchmark.durability_suite import await_snapshot, logged
from benchmark.families import FAMILIES
from benchmark.server import Server
from benchmark.targets import AHEAD
from benchmark.throughput import OK, Job, amount, throughput
from benchmark.tls_suite import over_tls
from benchmark.trial import Settings, Trial

PIPELINE = 16


def job(name: str, steps: Sequence[str], pipeline: int = PIPELINE, over_caf: bool = False) -> Job:
    return Job({name: steps}, pipeline, AHEAD, over_caf=over_caf, in_thousands=True)


def ways_in(settings: Settings, with_log: bool) -> list[Trial]:
    keys = settings.million // 50
    log = ", log on" if with_log else ""

    def preload(server: Server) -> None:
        for family in FAMILIES:
            family.fill(server, keys)
        await_snapshot(server)

    jobs = [job(f"{family.name} by {way}{log}", steps, over_caf=way == "CAF")
            for family in FAMILIES for way, steps in {
                "RESP2": family.plain(keys),
                "RESP3": ["--resp3", *family.plain(keys, resp3=True)],
                "MULTI": family.in_multi(keys),
                "Lua": family.in_script(keys),
                "CAF": family.plain(keys)}.items()]
    encrypted = [job(f"{family.name} by TLS{log}", family.plain(keys)) for family in FAMILIES]
    flags = logged("everysec") if with_log else ()
    return [replace(throughput(settings, preload, jobs), with_caf=True, flags=flags),
            over_tls(replace(throughput(settings, preload, encrypted), flags=flags))]


@dataclass(frozen=True)
class Strings:
    """The defaults are the base."""

    keys: int
    name_bytes: int = 16
    value_bytes: int = 32
    order: str = "k"
    connections: int = 50
    pipeline: int = PIPELINE

    def name(self, order: str) -> str:
        if self.name_bytes < 12:
            return f"{{{order}:{self.keys}:{self.name_bytes}}}"
        return f"{{bytes:{self.name_bytes - 12}}}{{{order}:{self.keys}}}"

    def trial(self, settings: Settings, title: str, misses: bool = False) -> Trial:
        value = f"{{bytes:{self.value_bytes}}}"
        key, flag = self.name(self.order), f"--connections={self.connections}"
        work = {"GET": (f"GET {key}", rf"${self.value_bytes}\r\n"),
                "SET": (f"SET {key} {value}", OK)}
        if misses:
            work = {"GET": (f"GET x{key}", r"$-1\r\n"), "DEL": (f"DEL x{key}", r":0\r\n")}

        def preload(server: Server) -> None:
            server.bench("load", f"SET {self.name('n')} {value}", OK, count=self.keys,
                         connections=4, pipeline=16 * self.pipeline)

        return throughput(settings, preload, [job(f"{name}, {title}", (flag, *steps), self.pipeline)
                                              for name, steps in work.items()])


def inputs(settings: Settings) -> list[Trial]:
    base = Strings(settings.million // 10)
    varied = [("the base", base), ("skewed keys", replace(base, order="zipf"))]
    varied += [(f"names of {size} B", replace(base, name_bytes=size)) for size in (8, 64, 200)]
    varied += [(f"values of {size:,} B",
                replace(base, value_bytes=size, keys=min(base.keys, 200 * settings.million // size),
                        pipeline=1 if size >= 100_000 else PIPELINE))
               for size in (1, 1000, 16_000, 100_000, 1_000_000)]
    varied += [(f"connections: {count:,}", replace(base, connections=count, pipeline=depth))
               for count in (1, 500, 5000) for depth in (1, PIPELINE)]
    varied += [(f"{amount(keys)} keys", replace(base, keys=keys))
               for keys in (settings.million, 10 * settings.million)]
    return [*(strings.trial(settings, title) for title, strings in varied),
            base.trial(settings, "misses", misses=True)]


def audiences(settings: Settings) -> Trial:
    def subscribers(count: int) -> Job:
        return job(f"PUBLISH, subscribers: {count:,}",
                   (f"--subscribers={count}", "--connections=4",
                    f"--subscription=SUBSCRIBE news{count}", f"PUBLISH news{count} {VALUE}",
                    rf":{count}\r\n"))

    def patterns(count: int, shape: str) -> Job:
        names = " ".join(shape.replace("N", f"{number:012}") for number in range(count))
        return job(f"PUBLISH, {count:,} patterns like {shape}",
                   (f"--subscription=PSUBSCRIBE {names}",
                    f"PUBLISH user:{{k:{count}}}:mail:{{k:{count}}} {VALUE}", ":"))

    return throughput(settings, lambda _: None, [
        *map(subscribers, (1, 100, 1000)), patterns(100, "user:N:*"),
        *(patterns(1000, shape) for shape in ("user:N:*", "*:mail:N", "*:N:*"))])


def long_commands(settings: Settings) -> Trial:
    """Commands whose work grows with their collections, at two sizes."""
    sizes = settings.million // 1000, settings.million // 100

    def preload(server: Server) -> None:
        for size in sizes:
            member = f"mem:{{n:{size}}}"
            # The second of a kind shares half of its members with the first.
            other = f"mem:{{each:{2 * size}}}"
            server.fill(size, f"SADD set{size} {member}", ":", f"SADD set{size}b {other}", ":",
                        f"ZADD zset{size} {{s:{size}}} {member}", ":",
                        f"ZADD zset{size}b {{s:{size}}} {other}", ":",
                        f"RPUSH list{size} {member}", ":", f"HSET hash{size} {member} {VALUE}", ":",
                        f"XADD stream{size} * body {VALUE}", "$")

    work = {
        "SINTER": ("SINTER set# set#b", "*"), "SUNIONSTORE": ("SUNIONSTORE out set# set#b", ":"),
        "SDIFF": ("SDIFF set# set#b", "*"), "SRANDMEMBER of 100": ("SRANDMEMBER set# 100", "*"),
        "ZUNIONSTORE": ("ZUNIONSTORE out 2 zset# zset#b", ":"),
        "ZINTER": ("ZINTER 2 zset# zset#b", "*"),
        "ZRANGE of all": ("ZRANGE zset# 0 -1 WITHSCORES", "*"),
        "LRANGE of all": ("LRANGE list# 0 -1", "*"), "LPOS": ("LPOS list# mem:{k:#}", ":"),
        "LINSERT and LREM": ("LINSERT list# AFTER mem:{k:#} x", ":", "LREM list# 1 x", ":1"),
        "HGETALL": ("HGETALL hash#", "*"), "HSCAN of 100": ("HSCAN hash# 0 COUNT 100", "*2"),
        "XRANGE of all": ("XRANGE stream# - +", "*"), "COPY": ("COPY hash# out REPLACE", ":1"),
    }
    return throughput(settings, preload, [
        job(f"{name}, {amount(size)} members",
            ["--connections=4", *(step.replace("#", str(size)) for step in steps)], pipeline=1)
        for name, steps in work.items() for size in sizes])


def trials(settings: Settings) -> list[Trial]:
    return [*ways_in(settings, with_log=False), *ways_in(settings, with_log=True),
            *inputs(settings), audiences(settings), long_commands(settings),
            *pauses.trials(settings)]
