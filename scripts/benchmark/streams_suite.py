"""Streams and consumer groups."""

from benchmark.collections_suite import VALUE, Operations, array, memory
from benchmark.server import Server
from benchmark.targets import AHEAD
from benchmark.throughput import OK, Job, amount, bulk, throughput
from benchmark.trial import Settings, Trial

FIELDS = f"body {VALUE}"
#: Gives the IDs 1-0, 1-1 and so on, so that an operation's number can name an entry.
ADD_NUMBERED = (f"XADD events 1-* {FIELDS}", "$")
READ_ONE = ("XREADGROUP GROUP workers first COUNT 1 STREAMS events >",
            r"*1\r\n*2\r\n" + bulk(6, "events") + r"*1\r\n")
#: More than all connections have in flight, so an entry is read before it is acknowledged.
PENDING = 10_000


def jobs(*work: Operations) -> list[Job]:
    return [Job(operations, depth, AHEAD) for operations in work for depth in (1, 32)]


def entries(settings: Settings) -> Trial:
    start = f"1-{{k:{settings.million - 10}}}"
    return throughput(settings, lambda server: server.fill(settings.million, *ADD_NUMBERED), jobs(
        {"XRANGE of 10": (f"XRANGE events {start} + COUNT 10", array(10, ""))},
        {"XADD": (f"XADD growing * {FIELDS}", "$")},
        {"XADD with MAXLEN ~": (f"XADD capped MAXLEN ~ 10000 * {FIELDS}", "$")},
    ))


def groups(settings: Settings) -> Trial:
    def preload(server: Server) -> None:
        server.fill(1, "XGROUP CREATE events workers 0 MKSTREAM", OK)
        server.fill(PENDING, *ADD_NUMBERED, *READ_ONE)

    acknowledge = (f"XACK events workers 1-{{n:{10**12}}}", r":1\r\n")
    return throughput(settings, preload, jobs(
        {"XADD for a group": ADD_NUMBERED, "XREADGROUP with XACK": (*READ_ONE, *acknowledge)}))


def stream_memory(count: int, size: int) -> Trial:
    add = f"XADD log:{{n:{count}}} * {FIELDS}"
    return memory(f"stream, {amount(count)} of {amount(size)} entries",
                  lambda server: server.fill(count * size, add, "$"))


def trials(settings: Settings) -> list[Trial]:
    return [entries(settings), groups(settings),
            *(stream_memory(settings.million // size, size) for size in (10, settings.million))]
