import subprocess
import sys
import unittest
from contextlib import contextmanager
from pathlib import Path

import redis

from scenario import URL, eventually

WORKER = Path(__file__).resolve().parents[3] / "examples" / "order-timeouts" / "worker.py"
DATABASE = f"{URL}/9"


@contextmanager
def worker():
    command = [sys.executable, WORKER, "--url", DATABASE, "--name", "ann"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


class OrderTimeouts(unittest.TestCase):
    def setUp(self):
        self.store = redis.Redis.from_url(DATABASE, decode_responses=True)
        if not self.store.execute_command("COMMAND INFO", "FEED.CREATE")[0]:
            self.skipTest("a peer has no feeds")
        self.store.flushdb()

    def test_a_worker_outlives_a_flush_and_takes_any_bytes(self):
        store = redis.Redis.from_url(DATABASE)
        with worker():
            eventually(lambda: store.exists("timeouts") and store.xinfo_groups("timeouts"))
            store.flushdb()
            eventually(lambda: store.exists("timeouts"))
            store.set(b"order:\xfe", b"\xff", px=1)
            eventually(lambda: store.hlen("cancelled") == 1 and store.xlen("timeouts") == 0)
        self.assertEqual(store.hgetall("cancelled"), {b"order:\xfe": b"\xff"})

    def test_a_worker_starts_on_a_full_store_and_drains_it(self):
        store = self.store
        store.execute_command("FEED.CREATE timeouts MATCH order:* ON expired WITHVALUES")
        store.set("order:1", "a kettle", px=1)
        eventually(lambda: store.xlen("timeouts") == 1)
        self.addCleanup(store.config_set, "maxmemory", store.config_get("maxmemory")["maxmemory"])
        store.config_set("maxmemory", 1)
        with worker():
            eventually(lambda: store.xlen("timeouts") == 0)
        self.assertEqual(store.hgetall("cancelled"), {"order:1": "a kettle"})

    def test_unpaid_orders_are_cancelled_even_if_the_worker_was_away(self):
        store = self.store
        with worker():
            eventually(lambda: store.exists("timeouts"))
            store.set("order:paid", "a kettle", ex=100)
            store.delete("order:paid")
            store.set("order:1", "two teapots", px=20)
            eventually(lambda: store.hlen("cancelled") == 1 and store.xlen("timeouts") == 0)

        for number in 2, 3, 4:
            store.set(f"order:{number}", f"{number} cups", px=1)
        eventually(lambda: store.xlen("timeouts") == 3)
        # As if each had died after reading, one just now and the other long ago.
        store.xreadgroup("workers", "ann", {"timeouts": ">"}, count=1)
        [[_, [(held, _)]]] = store.xreadgroup("workers", "bob", {"timeouts": ">"}, count=1)
        store.xclaim("timeouts", "workers", "bob", 0, [held], idle=60_000)

        with worker():
            eventually(lambda: store.xlen("timeouts") == 0)
        self.assertEqual(store.hgetall("cancelled"), {
            "order:1": "two teapots", "order:2": "2 cups", "order:3": "3 cups",
            "order:4": "4 cups"})
