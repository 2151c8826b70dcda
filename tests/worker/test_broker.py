"""One Redis URL means one thing to the job store and to the broker."""

import pytest
from redis import RedisError

from tests.support.tls import certificate, tls_redis
from worker.jobs.job_store import JobStore
from worker.queue.broker import Broker
from worker.settings import Settings


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with tls_redis(tmp_path_factory.mktemp("tls")) as server:
        yield server


@pytest.mark.parametrize("fault", ["unknown issuer", "another issuer", "another name"])
def test_no_password_goes_to_a_server_that_is_not_verified(server, tmp_path, fault):
    url = server.url
    if fault == "another issuer":
        url += f"?ssl_ca_certs={certificate(tmp_path, 'other')[0]}"
    elif fault == "another name":
        url = url.replace("127.0.0.1", "localhost") + f"?ssl_ca_certs={server.certificate}"
    server.client.config_resetstat()
    with pytest.raises(RedisError, match="CERTIFICATE_VERIFY_FAILED"):
        JobStore(Settings(redis_url=url)).depth("small")
    assert not Broker(url).publish("job", "small")
    assert set(server.client.info("commandstats")) == {"cmdstat_config|resetstat"}


@pytest.mark.parametrize(
    ("rest", "database"),
    [
        ("?", 0),
        ("/2?", 2),
        ("?db=3&", 3),
        ("/2?db=4&", 4),
        ("?health_check_interval=5&socket_timeout=3&socket_keepalive=true&", 0),
        ("?protocol=2&decode_responses=true&client_name=fiedler&", 0),
    ],
)
def test_the_store_sees_what_the_broker_publishes(server, rest, database):
    url = f"{server.url}{rest}ssl_ca_certs={server.certificate}"
    server.client.flushall()
    broker, store = Broker(url), JobStore(Settings(redis_url=url))
    assert broker.publish("job", "small")
    with store.redis:
        store.heartbeat("worker", "small", 1)
        assert (broker.length(store.redis, "small"), store.workers("small")) == (1, ["worker"])
    assert list(server.client.info("keyspace")) == [f"db{database}"]
