import contextlib
import csv
import os
import select
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.request

import redis

PORT = os.environ["STORE_PORT"]
PATIENCE = 60


@contextlib.contextmanager
def running(*command, **options):
    process = subprocess.Popen(command, bufsize=0, **options)
    with process:
        try:
            yield process
        finally:
            process.kill()


class ToolTest(unittest.TestCase):
    def setUp(self):
        self.store = redis.Redis("127.0.0.1", int(PORT), socket_timeout=PATIENCE)
        self.addCleanup(self.store.close)
        self.store.flushall()
        self.store.set("text", "x" * 1000, ex=1000)
        self.store.rpush("list", *range(30))
        self.store.sadd("set", *range(20))
        self.store.hset("hash", mapping={"a": 1, "b": 2})
        self.store.zadd("zset", {"a": 1})
        self.store.xadd("stream", {"a": 1})
        self.store.config_resetstat()

    def tearDown(self):
        self.assertEqual(self.store.info("errorstats"), {})

    def output_of(self, tool, *flags, stdin=None):
        done = subprocess.run([tool, "-h", "127.0.0.1", "-p", PORT, *flags], input=stdin,
                              capture_output=True, text=True, timeout=2 * PATIENCE)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertNotIn("warning", done.stdout.lower())
        return done.stdout

    @contextlib.contextmanager
    def lines_of(self, *flags):
        """For modes of redis-cli that never end. Gives a function that reads the next line."""
        with running("stdbuf", "-oL", "redis-cli", "-h", "127.0.0.1", "-p", PORT, *flags,
                     stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as cli:
            def next_line():
                self.assertTrue(select.select([cli.stdout], [], [], PATIENCE)[0])
                return cli.stdout.readline().decode()
            yield next_line


class Cli(ToolTest):
    def test_stat_shows_keys_memory_and_clients(self):
        with self.lines_of("--stat", "-i", "0.01") as next_line:
            self.assertIn("data", next_line())
            self.assertIn("keys", next_line())
            self.assertRegex(next_line(), r"^6 +[1-9][\d.]*[BKM] +[2-9] +0 +\d+ \(\+0\) +\d+")

    def test_monitor_shows_commands(self):
        with self.lines_of("monitor") as next_line:
            self.assertEqual(next_line(), "OK\n")
            self.store.set("a\n", "b")
            self.assertRegex(next_line(), r'^\d+\.\d{6} \[0 127.0.0.1:\d+\] "SET" "a\\n" "b"\n')

    def test_scan_lists_every_key(self):
        self.store.mset({f"many:{i}": i for i in range(500)})
        self.assertEqual(len(set(self.output_of("redis-cli", "--scan").split())), 506)
        self.assertEqual(self.output_of("redis-cli", "--scan", "--pattern", "z*"), "zset\n")

    def test_bigkeys_finds_the_biggest_of_each_type(self):
        report = self.output_of("redis-cli", "--bigkeys")
        self.assertIn("Sampled 6 keys", report)
        for name, size in [("text", "1000 bytes"), ("list", "30 items"), ("set", "20 members"),
                           ("hash", "2 fields"), ("zset", "1 members"), ("stream", "1 entries")]:
            self.assertRegex(report, rf"found \W+{name}\W+ has {size}")

    def test_memkeys_gives_each_keys_memory(self):
        report = self.output_of("redis-cli", "--memkeys")
        for name in ["text", "list", "set", "hash", "zset", "stream"]:
            self.assertRegex(report, rf"found \W+{name}\W+ has {self.store.memory_usage(name)} b")

    def test_pipe_loads_in_bulk(self):
        commands = "".join(f"SET piped:{i} {i}\r\n" for i in range(5000))
        report = self.output_of("redis-cli", "--pipe", stdin=commands)
        self.assertIn("errors: 0, replies: 5000", report)
        self.assertEqual(self.store.get("piped:4999"), b"4999")


class Benchmark(ToolTest):
    def test_every_default_test_runs(self):
        report = self.output_of("redis-benchmark", "-n", "200", "--csv")
        rates = {row["test"]: float(row["rps"]) for row in csv.DictReader(report.splitlines())}
        self.assertLessEqual({"PING_INLINE", "SET", "ZPOPMIN", "MSET (10 keys)"}, rates.keys())
        self.assertEqual(self.store.get("counter:__rand_int__"), b"200")


class Exporter(ToolTest):
    def scrape(self):
        """Returns the samples by name, and the exporter's log at its most talkative."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with tempfile.TemporaryFile("w+") as log:
            with running("prometheus-redis-exporter", "-debug", "-web.listen-address", address,
                         "-redis.addr", f"redis://127.0.0.1:{PORT}", "-include-system-metrics",
                         "-export-client-list", "-check-keys", "db0=l*", stderr=log) as exporter:
                deadline = time.monotonic() + PATIENCE
                while True:
                    try:
                        with direct.open(f"http://{address}/metrics", timeout=PATIENCE) as page:
                            lines = page.read().decode().splitlines()
                        break
                    except urllib.error.URLError:
                        if exporter.poll() is not None or time.monotonic() > deadline:
                            raise
                        time.sleep(0.05)
            log.seek(0)
            samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
            return {name: float(value) for name, value in samples}, log.read()

    def test_a_scrape_meets_no_error(self):
        self.store.config_set("slowlog-log-slower-than", 0)
        self.store.hlen("hash")
        self.store.config_set("slowlog-log-slower-than", -1)
        samples, log = self.scrape()
        self.assertNotRegex(log, r"level=(error|warn)|[Cc]ouldn't|err:")
        expected = {
            "redis_up": 1,
            'redis_exporter_last_scrape_error{err=""}': 0,
            'redis_db_keys{db="db0"}': 6,
            'redis_db_keys_expiring{db="db0"}': 1,
            'redis_key_size{db="db0",key="list"}': 30,
            'redis_commands_total{cmd="hlen"}': 1,
            "redis_slowlog_length": self.store.slowlog_len(),
        }
        self.assertEqual({name: samples.get(name) for name in expected}, expected)
        for name in ["uptime_in_seconds", "connected_clients", "blocked_clients",
                     "memory_used_bytes", "memory_max_bytes", "memory_used_rss_bytes",
                     "commands_processed_total", "keyspace_hits_total", "expired_keys_total",
                     "evicted_keys_total", "net_input_bytes_total", "config_maxclients",
                     'commands_duration_seconds_total{cmd="hlen"}', "slowlog_last_id"]:
            self.assertIn("redis_" + name, samples)
