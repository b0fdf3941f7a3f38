import os
import socket
import stat
import subprocess
import unittest

from premises import OK, PONG, Premises, await_that, packed, run


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        return True
    except OSError:
        return False


class UnixSocket(Premises):
    def setUp(self):
        super().setUp()
        self.file = self.path("socket")
        self.flags = ["--port", 0, "--unixsocket", self.file]

    def ask(self, *words):
        return run("redis-cli", "-s", self.file, *words).stdout

    def test_it_serves_its_owner_alone_and_goes_with_the_server(self):
        server = self.start(*self.flags)
        self.assertIn(f" addr={self.file}:0 ", self.ask("CLIENT", "INFO"))
        self.assertEqual(stat.S_IMODE(os.stat(self.file).st_mode), 0o600)
        self.stop(server)
        self.assertFalse(os.path.exists(self.file))

    def test_it_takes_a_mode_and_wants_the_password(self):
        self.assertIn("octal", self.refusal(*self.flags, "--unixsocketperm", 778))
        self.start(*self.flags, "--unixsocketperm", 770, "--requirepass", "secret")
        self.assertEqual(stat.S_IMODE(os.stat(self.file).st_mode), 0o770)
        self.assertIn("NOAUTH", self.ask("PING"))

    def test_the_socket_of_a_killed_server_is_replaced(self):
        killed = self.start(*self.flags)
        killed.kill()
        killed.wait()
        self.start(*self.flags)
        self.assertEqual(self.ask("PING"), "PONG\n")

    def test_the_socket_of_a_live_server_is_left_alone(self):
        self.start(*self.flags)
        self.assertIn("another server is listening", self.refusal(*self.flags))
        self.assertEqual(self.ask("PING"), "PONG\n")

    def test_a_server_does_not_remove_its_successors_socket(self):
        first = self.start(*self.flags)
        os.remove(self.file)
        self.start(*self.flags)
        self.stop(first)
        self.assertEqual(self.ask("PING"), "PONG\n")

    def test_another_kind_of_file_is_left_alone(self):
        for make, remove in ((os.mknod, os.remove), (os.mkdir, os.rmdir),
                             (lambda path: os.symlink("nowhere", path), os.remove)):
            make(self.file)
            self.assertIn(f"{self.file}: it exists and is not a socket", self.refusal(*self.flags))
            remove(self.file)

    def test_a_path_that_cannot_be_bound_is_named(self):
        for path in self.path("x" * 120), self.path("no/folder"):
            self.assertIn(path, self.refusal("--unixsocket", path))


class Addresses(Premises):
    @unittest.skipUnless(has_ipv6(), "this machine has no IPv6")
    def test_both_families_serve_resp_and_caf(self):
        self.start("--bind", "127.0.0.1 ::1", "--caf-port", self.caf_port)
        self.assertIn(" addr=[::1]:",
                      run("redis-cli", "-h", "::1", "-p", self.port, "CLIENT", "INFO").stdout)
        self.assertEqual(self.connect().run("PING"), PONG)
        self.assertEqual(self.cli("-h", "::1", "PING").stdout, "PONG\n")

    def test_a_star_is_every_address(self):
        self.start("--bind", "* -::*", "--requirepass", "secret")
        for host in ["127.0.0.2"] + ["::1"] * has_ipv6():
            self.assertEqual(self.connect(host=host).run("AUTH", "secret"), OK)

    def test_only_an_optional_address_may_be_missing(self):
        # No machine has an address of the range that is kept for documentation.
        flags = ["--requirepass", "secret", "--bind"]
        self.assertIn("cannot listen on 2001:db8::1", self.refusal(*flags, "127.0.0.1 2001:db8::1"))
        self.start(*flags, "127.0.0.1 -2001:db8::1")
        self.assertEqual(self.connect().run("AUTH", "secret"), OK)
        self.assertIn("in use", self.refusal(*flags, "127.0.0.2 -127.0.0.1"))

    def test_a_server_that_nobody_could_reach_does_not_start(self):
        self.assertIn("nothing to listen on", self.refusal("--port", 0))


class Limits(Premises):
    def test_timeout_closes_only_those_who_are_idle(self):
        self.start()
        idle, blocked, subscribed = self.connect(), self.connect(), self.connect()
        blocked.socket.sendall(packed("BLPOP", "list", 0))
        self.assertEqual(subscribed.run("SUBSCRIBE", "news"), b"*3\r\n")
        await_that(lambda: "blocked_clients:1" in run("redis-cli", "-p", self.port, "INFO").stdout)
        self.assertEqual(idle.run("CONFIG", "SET", "timeout", 1), OK)
        idle.wait_until_closed()
        self.assertEqual(self.connect().run("PUBLISH", "news", "hello"), b":1\r\n")
        self.assertEqual(self.connect().run("RPUSH", "list", "a"), b":1\r\n")
        self.assertEqual(blocked.read(), b"*2\r\n")

    def keepalive_seconds(self, client):
        """When the kernel will next probe the server's side, or None."""
        self.assertEqual(client.run("PING"), PONG)
        ends = [f":{port:04X}" for port in (self.port, client.socket.getsockname()[1])]

        def timer():
            with open("/proc/net/tcp") as table:
                rows = [line.split() for line in table]
            return [row[5].split(":") for row in rows if [row[1][-5:], row[2][-5:]] == ends]

        found = []
        # Until the reply is acknowledged, the timer shown is that of sending it again.
        await_that(lambda: found.extend(t for t in timer() if t[0] != "01") or found)
        kind, ticks = found[0]
        return int(ticks, 16) / os.sysconf("SC_CLK_TCK") if kind == "02" else None

    def test_keepalive_applies_to_new_connections(self):
        self.start("--tcp-keepalive", 1000)
        first = self.connect()
        self.assertAlmostEqual(self.keepalive_seconds(first), 1000, delta=100)
        self.assertEqual(first.run("CONFIG", "SET", "tcp-keepalive", 0), OK)
        self.assertIsNone(self.keepalive_seconds(self.connect()))

    def test_a_crowd_does_not_overshoot_maxclients(self):
        self.start("--maxclients", 5)
        crowd = [self.connect() for _ in range(40)]
        self.assertEqual([client.run("PING") for client in crowd].count(PONG), 5)

    def test_no_client_changes_a_path(self):
        self.start()
        client = self.connect()
        names = subprocess.check_output(["redis-cli", "-p", str(self.port), "CONFIG", "GET", "*"],
                                        text=True).split("\n")[:-1:2]
        paths = [name for name in names
                 if name.endswith(("dir", "file", "filename", "dirname", "socket", "rdb"))]
        self.assertLessEqual({"dir", "import-rdb", "unixsocket", "tls-key-file"}, set(paths))
        for name in paths:
            self.assertRegex(client.run("CONFIG", "SET", name, self.path("elsewhere")),
                             rb"^-ERR CONFIG SET failed .* can't set \w+ config")
