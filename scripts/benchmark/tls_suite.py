"""GET and SET over TLS."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from benchmark.keys_suite import fill_keys
from benchmark.server import Figures, Server, free_port
from benchmark.targets import AHEAD
from benchmark.throughput import Job, bulk, describe_keys, set_with_deadline, throughput
from benchmark.trial import Row, Sample, Settings, Trial


@dataclass(frozen=True)
class TlsServer(Server):
    tls_port: int = 0

    def bench(self, mode: str, *steps: str, **options: float) -> Figures:
        return self.measure(["mayfly-bench", "--tls", f"--port={self.tls_port}", mode, *steps],
                            options)


@contextmanager
def tls_twin(server: Server) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        key, certificate, port = f"{folder}/key", f"{folder}/certificate", free_port()
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj",
                        "/CN=bench", "-keyout", key, "-out", certificate],
                       check=True, capture_output=True)
        with server.twin(["--tls-port", str(port), "--tls-cert-file", certificate,
                          "--tls-key-file", key, "--tls-auth-clients", "no"]) as twin:
            yield TlsServer(**vars(twin), tls_port=port)


def over_tls(inner: Trial) -> Trial:
    def measure(server: Server, rows: Sequence[Row]) -> Iterator[Sequence[Sample]]:
        with tls_twin(server) as twin:
            steps = inner.measure(twin, rows)
            while True:
                with twin.turn():
                    samples = next(steps, None)
                if samples is None:
                    return
                yield samples

    return replace(inner, measure=measure)


def trials(settings: Settings) -> list[Trial]:
    key, value = describe_keys(settings.million, "k")
    operations = ({"GET over TLS": (f"GET {key}", bulk(32, value))},
                  {"SET EX over TLS": set_with_deadline(settings.million, "k")})
    jobs = [Job(operation, depth, AHEAD, with_cpu=depth == 1)
            for depth in (64, 16, 1) for operation in operations]
    return [over_tls(throughput(settings, lambda server: fill_keys(server, settings.million),
                                jobs))]
