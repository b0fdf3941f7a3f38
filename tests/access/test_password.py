import time

import redis

from premises import OK, PONG, Premises, packed, run

SECRET = "correct-horse"
NOAUTH = b"-NOAUTH Authentication required.\r\n"
WRONGPASS = b"-WRONGPASS invalid username-password pair or user is disabled.\r\n"


class Password(Premises):
    def guard(self, *flags):
        self.start("--requirepass", SECRET, "--login-timeout", 60, *flags)

    def test_nothing_runs_before_the_login(self):
        self.guard()
        client = self.connect()
        for words in (["PING"], ["SET", "a", 1], ["GET"], ["NOSUCH", SECRET], ["MULTI"],
                      ["SUBSCRIBE", "a"], ["CONFIG", "GET", "*"], ["SHUTDOWN"], ["CLIENT", "ID"]):
            self.assertEqual(client.run(*words), NOAUTH)
        self.assertIn(b"-NOAUTH HELLO must be called", client.run("HELLO", 3))
        self.assertEqual(client.run("AUTH", SECRET[:-1]), WRONGPASS)
        self.assertEqual(client.run("AUTH", "other", SECRET), WRONGPASS)
        self.assertEqual(client.run("HELLO", 3, "AUTH", "default", ""), WRONGPASS)
        self.assertEqual(client.run("AUTH", SECRET), OK)
        self.assertEqual(client.run("GET", "a"), b"$-1\r\n")

    def test_hello_logs_in_and_reset_logs_out(self):
        self.guard()
        self.assertEqual(self.connect().run("HELLO", 3, "AUTH", "default", SECRET), b"%7\r\n")
        client = self.connect()
        client.socket.sendall(packed("AUTH", SECRET) + packed("SET", "a", "x" * 100_000) +
                              packed("AUTH", "wrong") + b"PING\r\nRESET\r\nPING\r\n")
        self.assertEqual([client.read() for _ in range(6)],
                         [OK, OK, WRONGPASS, PONG, b"+RESET\r\n", NOAUTH])

    def test_real_clients_log_in(self):
        self.guard()
        self.assertTrue(redis.Redis(port=self.port, host="127.0.0.1", password=SECRET).ping())
        self.assertEqual(run("redis-cli", "-p", self.port, "PING", REDISCLI_AUTH=SECRET).stdout,
                         "PONG\n")

    def test_the_password_changes_at_run_time(self):
        self.start("--login-timeout", 60)
        early = self.connect()
        self.assertEqual(early.run("CONFIG", "SET", "requirepass", SECRET), OK)
        self.assertEqual(early.run("PING"), PONG)
        late = self.connect()
        self.assertEqual(late.run("PING"), NOAUTH)
        self.assertEqual(early.run("CONFIG", "SET", "requirepass", "new"), OK)
        self.assertEqual(late.run("AUTH", SECRET), WRONGPASS)
        self.assertEqual(self.connect().run("AUTH", "new"), OK)
        self.assertIn(b"at most 16384", early.run("CONFIG", "SET", "requirepass", "x" * 16385))
        self.assertEqual(early.run("CONFIG", "SET", "requirepass", ""), OK)
        self.assertEqual(late.run("PING"), PONG)

    def test_requests_before_the_login_are_small(self):
        self.guard()
        for request, kind in ((b"*11\r\n", b"multibulk"), (b"*1\r\n$16385\r\n", b"bulk")):
            client = self.connect()
            self.assertEqual(client.send(request),
                             b"-ERR Protocol error: unauthenticated %s length\r\n" % kind)
            self.assertEqual(client.read(), b"")

    def test_the_time_to_log_in_is_short_however_busy_the_client(self):
        self.guard("--caf-port", self.caf_port)
        member = self.connect()
        self.assertEqual(member.run("AUTH", SECRET), OK)
        silent, chatty, peer = self.connect(), self.connect(), self.connect(self.caf_port)
        self.assertEqual(member.run("CONFIG", "SET", "login-timeout", 3), OK)
        for _ in range(600):
            if not chatty.run("RESET"):
                break
            time.sleep(0.05)
        else:
            self.fail("it was never closed")
        silent.wait_until_closed()
        peer.wait_until_closed()
        self.assertEqual(member.run("PING"), PONG)

    def test_a_guesser_is_slowed_and_locks_nobody_out(self):
        self.guard()
        began = time.monotonic()
        guesser = self.connect()
        guesser.socket.sendall(packed("AUTH", "wrong") * 7)
        self.assertEqual([guesser.read() for _ in range(7)], [WRONGPASS] * 7)
        self.assertEqual(self.connect().run("AUTH", "wrong"), WRONGPASS)
        self.assertEqual(self.connect().run("AUTH", SECRET), OK)
        # A slow machine only adds to this.
        self.assertGreater(time.monotonic() - began, 0.05 + 0.1 + 0.2 + 0.4 - 0.01)

    def test_no_error_or_log_shows_the_password(self):
        self.guard()
        client = self.connect()
        replies = [client.run("HELLO", 3, SECRET), client.run("AUTH", SECRET),
                   client.run("AUHT", SECRET), client.run(SECRET), client.run("CLIENT", SECRET),
                   client.run("CONFIG", "SET", "requirepass", SECRET, "maxclients", "x")]
        self.assertIn(b"unknown command 'AUHT'", replies[2])
        self.assertNotIn(SECRET, b"".join(replies).decode() + self.log())

    def test_mayfly_cli_takes_the_password_in_three_ways(self):
        self.guard("--caf-port", self.caf_port)
        with open(self.path("password"), "w") as file:
            file.write(SECRET + "\r\n")
        for outcome in (self.cli("-a", SECRET, "PING"), self.cli("PING", MAYFLY_REQUIREPASS=SECRET),
                        self.cli("--password-file", self.path("password"), "PING")):
            self.assertEqual(outcome.stdout, "PONG\n")
        self.assertIn("NOAUTH", self.cli("watch").stdout)
        self.assertIn("WRONGPASS", self.cli("-a", "wrong", "PING").stdout)
        self.assertIn(self.path("none"), self.cli("--password-file", self.path("none")).stdout)
