"""A server in a folder of its own, and plain ways to talk to it."""
import os
import socket
import subprocess
import tempfile
import time
import unittest

PATIENCE = 30
OK = b"+OK\r\n"
PONG = b"+PONG\r\n"


def program(name):
    return os.path.join(os.environ["PROGRAMS"], name)


def free_ports(count):
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def packed(*words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


def await_that(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never came true")
        time.sleep(0.01)


def run(*command, stdin="", **environment):
    return subprocess.run([str(word) for word in command], input=stdin, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE,
                          env={**os.environ, **environment})


class Line:
    """A connection whose replies are read a line at a time."""

    def __init__(self, connected):
        self.socket = connected
        self.socket.settimeout(PATIENCE)
        self.input = connected.makefile("rb")

    def read(self):
        try:
            return self.input.readline()
        except ConnectionResetError:
            return b""

    def send(self, data):
        self.socket.sendall(data)
        return self.read()

    def run(self, *words):
        return self.send(packed(*words))

    def wait_until_closed(self):
        while self.read():
            pass

    def close(self):
        self.input.close()
        self.socket.close()


class Premises(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())
        self.port, self.tls_port, self.caf_port = free_ports(3)

    def path(self, name):
        return os.path.join(self.folder, name)

    def command(self, flags):
        return [str(word) for word in (program("mayfly-server"), "--port", self.port, "--dir",
                                       self.path("data"), "--appendonly", "no", "--save", "",
                                       "--threads", 4, "--loglevel", "debug", *flags)]

    def start(self, *flags):
        with open(self.path("log"), "w") as log:
            server = subprocess.Popen(self.command(flags), stdout=log, stderr=log)
        self.addCleanup(self.stop, server)
        await_that(lambda: " is ready" in self.log() or server.poll() is not None)
        self.assertIsNone(server.poll(), self.log())
        return server

    def stop(self, server):
        if server.returncode is not None:
            return
        server.terminate()
        try:
            self.assertEqual(server.wait(PATIENCE), 0, self.log())
        finally:
            server.kill()

    def refusal(self, *flags):
        """What a server that must not start says."""
        outcome = run(*self.command(flags))
        self.assertEqual(outcome.returncode, 1, outcome.stdout)
        return outcome.stdout

    def log(self):
        with open(self.path("log"), errors="replace") as log:
            return log.read()

    def line(self, connected):
        line = Line(connected)
        self.addCleanup(line.close)
        return line

    def connect(self, port=None, host="127.0.0.1"):
        return self.line(socket.create_connection((host, port or self.port), PATIENCE))

    def cli(self, *words, **options):
        return run(program("mayfly-cli"), "-p", self.caf_port, *words, **options)
