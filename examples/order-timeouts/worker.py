"""Cancels the orders that were not paid in time. Run as many of these as you like."""

import argparse
import time
from typing import Any

import redis

FEED = "timeouts"
GROUP = "workers"
#: An entry that a worker has held this long is taken over, since that worker has probably died.
ABANDONED_MS = 30_000
#: A backlog can fill the store, where a plain HSETNX gets OOM and the feed would never shrink.
RECORD = "#!lua flags=allow-oom\nreturn redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2])"


def prepare(store: Any) -> None:
    store.execute_command("FEED.CREATE", FEED, "MATCH", "order:*", "ON", "expired", "WITHVALUES")
    try:
        store.xgroup_create(FEED, GROUP, id="0")
    except redis.ResponseError as error:
        if not str(error).startswith("BUSYGROUP"):
            raise


def next_entries(store: Any, name: str) -> Any:
    """This worker's unfinished entries come first, then abandoned ones, then new ones."""
    def read(after: str) -> Any:
        streams = store.xreadgroup(GROUP, name, {FEED: after}, count=100, block=1000)
        return streams[0][1] if streams else []

    return read("0") or store.xautoclaim(FEED, GROUP, name, ABANDONED_MS)[1] or read(">")


def cancel(store: Any, order: bytes, contents: bytes) -> None:
    """An entry can come again after a crash, so doing this twice must be harmless."""
    if store.eval(RECORD, 1, "cancelled", order, contents):
        line = b"cancelled %s: %s" % (order, contents)
        print(line.decode(errors="backslashreplace"), flush=True)


def work(store: Any, name: str) -> None:
    prepare(store)
    while True:
        for entry_id, entry in next_entries(store, name):
            # An entry that someone deleted while it was pending has no fields.
            if entry:
                cancel(store, entry[b"key"], entry.get(b"value", b""))
            store.xack(FEED, GROUP, entry_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="redis://127.0.0.1:6379")
    parser.add_argument("--name", default="worker-1", help="a different one for each worker")
    arguments = parser.parse_args()
    store = redis.Redis.from_url(arguments.url)
    while True:
        try:
            work(store, arguments.name)
        except redis.ConnectionError:
            time.sleep(1)
        except redis.ResponseError as error:
            # The feed went with its key, as in FLUSHALL, so it is made again.
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise


if __name__ == "__main__":
    main()
