"""Runs a command while a fresh server listens on the port in $STORE_PORT.

usage: with_server.py MAYFLY_SERVER COMMAND...

To try the same scenarios on Valkey, set MAYFLY_CLIENTS_PEER to the path of valkey-server.
"""
import os
import socket
import subprocess
import sys
import tempfile
import time


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until_listening(server, port):
    while server.poll() is None:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            time.sleep(0.02)
    sys.exit("the server did not start")


def main(mayfly, *command):
    peer = os.environ.get("MAYFLY_CLIENTS_PEER")
    program = [peer, "--bind", "127.0.0.1", "--save", ""] if peer else [mayfly, "--threads", "4"]
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen([*program, "--port", str(port), "--dir", folder])
        try:
            wait_until_listening(server, port)
            status = subprocess.call(command, env={**os.environ, "STORE_PORT": str(port)},
                                     timeout=150)
            server.terminate()
            return server.wait(timeout=20) or status
        finally:
            server.kill()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
