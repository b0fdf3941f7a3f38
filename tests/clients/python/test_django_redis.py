import unittest

from django.conf import settings
from django.core.cache import cache
from scenario import URL, eventually

settings.configure(
    CACHES={"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": f"{URL}/1"}})


class DjangoRedis(unittest.TestCase):
    def test_entries_time_out_unless_they_persist(self):
        cache.set("page", {"title": "Home"}, timeout=100)
        self.assertTrue(50 < cache.ttl("page") <= 100)
        self.assertFalse(cache.add("page", "other"))
        self.assertTrue(cache.persist("page"))
        cache.set("brief", 1, timeout=0.05)
        eventually(lambda: "brief" not in cache)
        self.assertEqual((cache.get("page"), cache.ttl("page")), ({"title": "Home"}, None))

    def test_incr_counts_only_what_exists(self):
        self.assertRaises(ValueError, cache.incr, "hits")
        cache.set("hits", 1)
        self.assertEqual([cache.incr("hits", 5), cache.decr("hits")], [6, 5])

    def test_delete_pattern_spares_the_rest(self):
        cache.set_many({f"user:{i}": i for i in range(100)} | {"team:1": "kept"})
        self.assertEqual(cache.delete_pattern("user:*"), 100)
        self.assertEqual(cache.get_many(["user:1", "team:1"]), {"team:1": "kept"})

    def test_a_lock_has_one_holder(self):
        with cache.lock("report"):
            self.assertFalse(cache.lock("report").acquire(blocking=False))
        self.assertTrue(cache.lock("report").acquire(blocking=False))
