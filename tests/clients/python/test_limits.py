import unittest

from limits import parse, storage, strategies
from scenario import URL, eventually


class Limits(unittest.TestCase):
    def check(self, strategy):
        store = storage.storage_from_string(f"{URL}/2")
        limiter = strategy(store)
        user = strategy.__name__
        hourly = parse("3/hour")
        self.assertTrue(limiter.hit(hourly, user))
        self.assertEqual(limiter.get_window_stats(hourly, user)[1], 2)
        self.assertEqual([limiter.hit(hourly, user) for _ in range(3)], [True, True, False])
        self.assertTrue(limiter.hit(hourly, user, "another page"))
        limiter.clear(hourly, user)
        self.assertTrue(limiter.hit(hourly, user))

        brief = parse("2/second")
        eventually(lambda: not limiter.hit(brief, user))
        eventually(lambda: limiter.hit(brief, user))

    def test_a_fixed_window_fills_and_reopens(self):
        self.check(strategies.FixedWindowRateLimiter)

    def test_a_moving_window_fills_and_reopens(self):
        self.check(strategies.MovingWindowRateLimiter)
