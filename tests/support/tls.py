"""A Redis on loopback that takes only TLS and a password, under a certificate made here."""

import subprocess
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from redis import Redis, RedisError

from tests.support.faults import program
from tests.support.service import eventually, free_port, running


def certificate(folder, name):
    """The paths of a self-signed certificate for 127.0.0.1, and of its key."""
    public, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = [
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-out", public, "-keyout", key),
    ]
    subprocess.run(command, check=True, capture_output=True)
    return public, key


@contextmanager
def tls_redis(folder):
    """Its `url` without options, its `certificate`, and a `client` of database 0."""
    port, (public, key) = free_port(), certificate(folder, "redis")
    command = [
        *(program("redis-server"), "--bind", "127.0.0.1", "--port", 0, "--tls-port", port),
        *("--tls-cert-file", public, "--tls-key-file", key, "--tls-auth-clients", "no"),
        *("--requirepass", "p@ss/word", "--dir", folder, "--logfile", "redis.log"),
        *("--appendonly", "yes"),
    ]
    url = f"rediss://:p%40ss%2Fword@127.0.0.1:{port}"

    def answers():
        with suppress(RedisError):
            return client.ping()

    with running(command), Redis.from_url(url, ssl_ca_certs=str(public)) as client:
        eventually(answers)
        yield SimpleNamespace(url=url, certificate=public, client=client)
