import unittest
from concurrent.futures import ThreadPoolExecutor

import redis
from scenario import URL, eventually


class RedisPy(unittest.TestCase):
    def setUp(self):
        self.store = redis.Redis.from_url(URL, decode_responses=True)
        self.addCleanup(self.store.close)

    def test_pipelines_answer_in_order(self):
        for transaction in True, False:
            self.store.delete("visits", "user", "jobs", "scores")
            pipe = self.store.pipeline(transaction=transaction)
            pipe.incr("visits").hset("user", mapping={"name": "Ada"}).rpush("jobs", "a", "b")
            pipe.zadd("scores", {"ada": 1.5}).hgetall("user").lpop("jobs").zscore("scores", "ada")
            self.assertEqual(pipe.execute(), [1, 1, 2, 1, {"name": "Ada"}, "a", 1.5])

    def test_watch_retries_after_a_rival_write(self):
        self.store.set("stock", 10)
        seen = []

        def sell(pipe):
            seen.append(int(pipe.get("stock")))
            if len(seen) == 1:
                self.store.set("stock", 5)
            pipe.multi()
            pipe.set("stock", seen[-1] - 1)

        self.store.transaction(sell, "stock")
        self.assertEqual((seen, self.store.get("stock")), ([10, 5], "4"))

    def test_subscribers_hear_channels_and_patterns(self):
        with self.store.pubsub() as listener:
            listener.subscribe("news")
            listener.psubscribe("n*")
            confirmed = [listener.get_message(timeout=20)["type"] for _ in range(2)]
            self.assertEqual(confirmed, ["subscribe", "psubscribe"])
            self.assertEqual(self.store.publish("news", "hello"), 2)
            heard = [listener.get_message(timeout=20) for _ in range(2)]
        self.assertEqual([(each["type"], each["data"]) for each in heard],
                         [("message", "hello"), ("pmessage", "hello")])

    def test_a_lock_keeps_rivals_out(self):
        def count(_):
            with self.store.lock("counter-lock", timeout=60, sleep=0.001):
                self.store.set("counter", int(self.store.get("counter") or 0) + 1)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(count, range(100)))
        self.assertEqual(self.store.get("counter"), "100")

    def test_a_lock_extends_and_lapses(self):
        lock = self.store.lock("lease", timeout=60)
        self.assertTrue(lock.acquire())
        lock.extend(60)
        self.assertGreater(self.store.ttl("lease"), 60)
        lock.extend(0.05, replace_ttl=True)
        eventually(lambda: not lock.locked())
        self.assertRaises(redis.exceptions.LockNotOwnedError, lock.release)

    def test_no_reader_sees_half_of_a_script_or_transaction(self):
        accounts = [f"account:{i}" for i in range(8)]
        self.store.mset(dict.fromkeys(accounts, 100))
        move = self.store.register_script(
            "redis.call('decrby', ARGV[1], 7) redis.call('incrby', ARGV[2], 7)")

        def step(i):
            payer, payee = accounts[i % 8], accounts[i // 8 % 8]
            if i % 3 == 0:
                move(args=[payer, payee])
            else:
                self.store.pipeline().decrby(payer, 3).incrby(payee, 3).execute()
            return sum(map(int, self.store.mget(accounts)))

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(set(pool.map(step, range(1500))), {800})
