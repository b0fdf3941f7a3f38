import os
import random
import socket
import ssl
import tempfile

import redis

from premises import OK, PATIENCE, PONG, Premises, packed, program, run

folder = tempfile.TemporaryDirectory()


def pem(name):
    return os.path.join(folder.name, name)


def openssl(*words):
    outcome = run("openssl", *words)
    assert outcome.returncode == 0, outcome.stdout


def issue(name, *words):
    openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
            "-subj", f"/CN={name}", "-keyout", pem(f"{name}.key"), "-out", pem(f"{name}.crt"),
            *words)


def setUpModule():
    issue("ca")
    issue("impostor")
    signed = ["-CA", pem("ca.crt"), "-CAkey", pem("ca.key")]
    issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1,DNS:store.test")
    issue("client", *signed)
    openssl("x509", "-in", pem("server.crt"), "-key", pem("server.key"), "-days", -1,
            "-out", pem("expired.crt"))
    openssl("pkey", "-in", pem("server.key"), "-aes128", "-passout", "pass:word",
            "-out", pem("locked.key"))
    with open(pem("text"), "w") as file:
        file.write("not a certificate\n")


def tearDownModule():
    folder.cleanup()


def identity(name):
    return ["--cert", pem(f"{name}.crt"), "--key", pem(f"{name}.key")]


TRUST = ["--cacert", pem("ca.crt")]
MEMBER = TRUST + identity("client")


class Tls(Premises):
    def flags(self, *more):
        return ["--tls-port", self.tls_port, "--caf-port", self.caf_port,
                "--tls-cert-file", pem("server.crt"), "--tls-key-file", pem("server.key"),
                "--tls-ca-cert-file", pem("ca.crt"), *more]

    def secure(self, version=ssl.TLSVersion.TLSv1_3):
        context = ssl.create_default_context(cafile=pem("ca.crt"))
        context.load_cert_chain(pem("client.crt"), pem("client.key"))
        context.maximum_version = version
        plain = socket.create_connection(("127.0.0.1", self.tls_port), PATIENCE)
        return self.line(context.wrap_socket(plain, server_hostname="store.test"))

    def served(self, *options):
        """Whether RESP and the gateway answer a client with these options."""
        outcomes = (run("redis-cli", "--tls", "-p", self.tls_port, *options, "PING"),
                    self.cli(*options, "PING"))
        return [outcome.stdout == "PONG\n" for outcome in outcomes]

    def test_a_client_needs_a_certificate_of_the_authority(self):
        self.start(*self.flags("--port", 0))
        self.assertEqual(self.served(*MEMBER), [True, True])
        self.assertEqual(self.served(*TRUST), [False, False])
        self.assertEqual(self.served(*TRUST, *identity("impostor")), [False, False])
        self.assertRaises(ConnectionRefusedError, self.connect)

    def test_an_optional_certificate_is_still_checked(self):
        self.start(*self.flags("--tls-auth-clients", "optional"))
        self.assertEqual(self.served(*TRUST), [True, True])
        self.assertEqual(self.served(*TRUST, *identity("impostor")), [False, False])

    def test_redis_py_moves_values_of_every_size(self):
        self.start(*self.flags("--requirepass", "secret"))
        client = redis.Redis("127.0.0.1", self.tls_port, password="secret", ssl=True,
                             socket_timeout=PATIENCE, ssl_ca_certs=pem("ca.crt"),
                             ssl_certfile=pem("client.crt"), ssl_keyfile=pem("client.key"))
        dice = random.Random(1)
        values = [dice.randbytes(size) for size in (0, 1, 8192, 16384, 16385, 200_000, 20_000_000)]
        batch = client.pipeline(transaction=False)
        for number, value in enumerate(values):
            batch.set(number, value).get(number)
        self.assertTrue(batch.execute()[1::2] == values)

    def test_requests_that_end_with_a_buffer_or_a_record_are_answered(self):
        self.start(*self.flags())
        for version in ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3:
            for size in 8191, 8192, 8193, 16384, 16385, 32768:
                self.assertEqual(self.secure(version).send(b"PING".ljust(size - 2) + b"\r\n"), PONG)

    def test_a_late_reader_gets_every_reply_before_the_close(self):
        self.start(*self.flags())
        client = self.secure()
        value = b"x" * 1_000_000
        self.assertEqual(client.run("SET", "key", value), OK)
        client.socket.sendall(packed("GET", "key") * 30 + packed("QUIT"))
        self.assertTrue(client.input.read() == b"$1000000\r\n%s\r\n" % value * 30 + OK)

    def test_plain_text_and_old_versions_get_nothing(self):
        self.start(*self.flags())
        self.assertNotIn(b"PONG", self.connect(self.tls_port).run("PING"))
        self.assertIn("alert protocol version",
                      run("openssl", "s_client", "-connect", f"127.0.0.1:{self.tls_port}",
                          "-tls1_1", "-cipher", "ALL:@SECLEVEL=0").stdout)
        self.assertIn("does it want TLS?", self.cli("PING").stdout)
        self.assertEqual(self.secure().run("PING"), PONG)

    def test_a_handshake_takes_a_seat_and_has_a_time_limit(self):
        self.start(*self.flags("--maxclients", 2, "--login-timeout", 60, "--threads", 1))
        member = self.secure()
        stalled = [self.connect(self.tls_port), self.connect(self.caf_port)]
        for client in stalled:
            client.socket.sendall(b"\x16\x03\x01")
        self.assertRaises(OSError, self.secure)
        self.assertEqual(member.run("CONFIG", "SET", "login-timeout", 3), OK)
        for client in stalled:
            client.wait_until_closed()
        self.assertEqual(member.run("PING"), PONG)

    def test_a_bad_file_stops_the_start_and_is_named(self):
        for flag, names in (("--tls-cert-file", ["missing", "text", "expired.crt", "client.crt"]),
                            ("--tls-key-file", ["missing", "text", "locked.key", "client.key"]),
                            ("--tls-ca-cert-file", ["missing", "text"])):
            for name in names:
                self.assertIn(pem(name), self.refusal(*self.flags(flag, pem(name))))
        self.assertIn("tls-cert-file", self.refusal("--tls-port", self.tls_port))
        self.assertIn("tls-ca-cert-file", self.refusal(*self.flags("--tls-ca-cert-file", "")))

    def test_the_client_library_verifies_the_server(self):
        self.start(*self.flags("--tls-auth-clients", "no", "--bind", "127.0.0.1 127.0.0.2"))
        for options, cause in ((["--tls"], "certificate verify failed"),
                               (["--cacert", pem("impostor.crt")], "certificate verify failed"),
                               ([*TRUST, "-h", "127.0.0.2"], "IP address mismatch"),
                               ([*TRUST, "--sni", "other.test"], "hostname mismatch"),
                               (["--cacert", pem("missing")], pem("missing"))):
            outcome = self.cli(*options, "PING")
            self.assertIn(cause, outcome.stdout)
            self.assertEqual(outcome.returncode, 2)
        self.assertEqual(self.cli(*TRUST, "-h", "127.0.0.2", "--sni", "store.test", "PING").stdout,
                         "PONG\n")

    def test_the_gateway_can_differ_from_resp(self):
        server = self.start(*self.flags("--caf-tls", "no"))
        self.assertEqual(self.cli("PING").stdout, "PONG\n")
        self.stop(server)
        self.start(*self.flags("--caf-tls", "yes", "--tls-port", 0))
        self.assertEqual(self.cli(*MEMBER, "PING").stdout, "PONG\n")

    def test_the_load_client_speaks_it(self):
        self.start(*self.flags("--tls-auth-clients", "no"))
        outcome = run(program("mayfly-bench"), "--tls", "--port", self.tls_port, "load",
                      "--count", 5000, "--pipeline", 1000, "SET key:{k:100} v", r"+OK\r\n")
        self.assertRegex(outcome.stdout, r'"operations": ?5000')
