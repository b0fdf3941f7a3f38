"""A server under measurement, and mayfly-bench aimed at it."""

import json
import os
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build" / "bin"
LOOPBACK = "127.0.0.1"

Figures = dict[str, float]


class Failure(Exception):
    """A measurement that could not be made."""


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[bytes]"
    port: int
    client_cores: Sequence[int]
    command: Sequence[str]
    folder: str
    caf_port: int | None = None

    @property
    def is_mayfly(self) -> bool:
        return Path(self.command[0]).parent == PROGRAMS

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def peak_resident_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def family_bytes(self) -> int:
        """Resident memory, and what a forked child holds for itself alone."""
        pid = self.process.pid
        kilobytes = 0
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(OSError):
                lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
                kilobytes += sum(int(line.split()[1]) for line in lines if "Private_Dirty" in line)
        return self.resident_bytes() + kilobytes * 1024

    def ask(self, line: str) -> str:
        """Returns a string's content, or the line of a simpler reply."""
        with socket.create_connection((LOOPBACK, self.port)) as connection:
            connection.sendall(f"{line}\r\n".encode())
            with connection.makefile("rb") as replies:
                first = replies.readline().decode().strip()
                return replies.read(int(first[1:])).decode() if first[:1] == "$" else first

    def info(self, name: str) -> float:
        return float(self.ask("INFO").partition(f"\n{name}:")[2].split()[0])

    def twin(self, flags: Sequence[str] = (),
             folder: str | None = None) -> "AbstractContextManager[Server]":
        """Another of its kind on the same core, with more flags or on a given folder."""
        return running([*self.command, *flags], len(self.client_cores) > 1, folder=folder)

    def bench(self, mode: str, *steps: str, **options: float) -> Figures:
        """Runs mayfly-bench, and adds the server's CPU time to its figures."""
        return self.measure(["mayfly-bench", f"--port={self.port}", mode, *steps], options)

    def caf_bench(self, mode: str, *steps: str, **options: float) -> Figures:
        return self.measure(["mayfly-caf-bench", f"--port={self.caf_port}", mode, *steps], options)

    def measure(self, words: Sequence[str], options: Mapping[str, float]) -> Figures:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        command = [str(PROGRAMS / words[0]), *words[1:], *flags]
        cpu_before = self.cpu_seconds()
        result = subprocess.run(pinned(self.client_cores, command), capture_output=True, text=True)
        if result.returncode != 0:
            raise Failure(result.stderr.strip())
        figures: Figures = json.loads(result.stdout)
        return figures | {"server_cpu_s": self.cpu_seconds() - cpu_before}

    def fill(self, count: int, *steps: str) -> None:
        self.bench("load", *steps, count=count, connections=4, pipeline=256)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Between its turns a server is stopped, so that it takes nothing from the others."""
        self.process.send_signal(signal.SIGCONT)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGSTOP)


def script(name: str, *arguments: str) -> str:
    result = subprocess.run([ROOT / "scripts" / name, *arguments], stdout=subprocess.PIPE,
                            text=True)
    if result.returncode != 0:
        raise Failure(f"scripts/{name} failed")
    return result.stdout.strip()


def pinned(cores: Sequence[int], command: Sequence[str]) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def listening(command: Sequence[str], port: int) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts a program, and waits until it has opened its port."""
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                give_up = time.monotonic() + 10
                while not is_listening(port):
                    if process.poll() is not None or time.monotonic() > give_up:
                        output.seek(0)
                        raise Failure(f"{shlex.join(command)} did not start: "
                                      + output.read().strip())
                    time.sleep(0.01)
                yield process
            finally:
                process.kill()


@contextmanager
def running(command: Sequence[str], share_cores: bool, with_caf: bool = False,
            folder: str | None = None) -> Iterator[Server]:
    """Starts a server on one core with the client on another, or both on the same two."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    server_cores, client_cores = (cores, cores) if share_cores else (cores[:1], cores[1:])
    port, caf_port = free_port(), free_port() if with_caf else None
    with tempfile.TemporaryDirectory() as fresh:
        folder = folder or fresh
        flags = ["--bind", LOOPBACK, "--port", str(port), "--dir", folder,
                 "--appendonly", "no", "--save", ""]
        flags += ["--caf-port", str(caf_port)] if caf_port else []
        # The command's own flags come last, so that they win.
        words = [command[0], *flags, *command[1:]]
        with listening(pinned(server_cores, words), caf_port or port) as process:
            yield Server(process, port, client_cores, command, folder, caf_port)
