"""One set of connection settings, in the forms that kafka-python and Faust take."""

import logging
import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from socket import socket
from typing import Any, TypeVar

from kafka.errors import (
    KafkaError,
    KafkaTimeoutError,
    RequestTimedOutError,
    SaslAuthenticationFailedError,
)
from kafka.net import KafkaNetClient, KafkaNetSocket

from driftward.config.deployment import Config
from driftward.config.kafka import KafkaSettings
from driftward.config.loading import environment
from driftward.errors import InputError, UnreachableError

Client = TypeVar("Client")
_TIMEOUTS = KafkaTimeoutError, RequestTimedOutError  # The last attempt always ends in one.

_DEFAULT_PORT = 9092
_SERVER = re.compile(
    r"(?:(?:kafka|plaintext)://)?(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?",
    re.IGNORECASE,
)


def bootstrap_servers(config: Config) -> list[str]:
    servers = []
    for server in config.broker.split(","):
        found = _SERVER.fullmatch(server.strip())
        if not found or not 0 < int(found["port"] or _DEFAULT_PORT) < 2**16:
            # Not quoted: what was mistaken for an address may hold a password.
            raise InputError("The broker must be HOST:PORT, or several with commas between them.")
        servers.append(f"{found['host']}:{found['port'] or _DEFAULT_PORT}")
    return servers


def tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    """It verifies the broker's certificate and name."""
    if not settings.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
    except OSError as error:
        raise InputError(f"Cannot load the certificates named under [kafka]: {error}") from None
    return context


def sasl_password() -> str:
    password = environment("KAFKA_PASSWORD")
    if not password:
        raise InputError("SASL needs a password: set DRIFTWARD_KAFKA_PASSWORD.")
    return password


def client_options(config: Config) -> dict[str, Any]:
    """For any kafka-python client."""
    settings = config.kafka
    protocol = "SSL" if settings.tls else "PLAINTEXT"
    options = {
        "bootstrap_servers": bootstrap_servers(config),
        "client_id": "driftward",
        "proxy_url": "direct://",  # selects `_DirectSocket`
        "reconnect_backoff_max_ms": 1_000,  # The default would hold alarms back after an outage.
        "security_protocol": f"SASL_{protocol}" if settings.sasl else protocol,
        "ssl_context": tls_context(settings),
    }
    if settings.sasl:
        options |= {
            "sasl_mechanism": settings.sasl,
            "sasl_plain_username": settings.username,
            "sasl_plain_password": sasl_password(),
        }
    return options


def connect(kind: Callable[..., Client], config: Config, **options: Any) -> Client:
    """A kafka-python producer, consumer or admin client; or one line on why there is none."""
    options = client_options(config) | {"bootstrap_timeout_ms": 5_000} | options
    # A client that fails to connect leaves its thread and sockets open.
    with reaching(config), ExitStack() as on_failure:

        def network(**settings: Any) -> Any:
            return on_failure.enter_context(closing(KafkaNetClient(**settings)))

        client = kind(kafka_client=network, **options)
        on_failure.pop_all()
    return client


@contextmanager
def reaching(config: Config) -> Iterator[None]:
    """kafka-python logs why a connection failed, and raises only that it timed out."""
    logger, causes = logging.getLogger("kafka"), _Causes(logging.WARNING)
    propagated, logger.propagate = logger.propagate, False
    logger.addHandler(causes)
    try:
        yield
    except (KafkaError, OSError) as error:
        cause = causes.last or error
        advice = "Check --broker or DRIFTWARD_BROKER, and [kafka]; `make up` starts a local broker."
        if isinstance(cause, SaslAuthenticationFailedError):
            advice = "It refuses the username or the password (DRIFTWARD_KAFKA_PASSWORD)."
        elif config.kafka.sasl:
            # A broker that refuses a login hangs up, and its answer may be lost in that.
            advice += " Check the username and the password (DRIFTWARD_KAFKA_PASSWORD) too."
        detail = " ".join(str(cause).split())
        raise UnreachableError(
            f"Cannot use Kafka at {config.broker} ({detail}). {advice}"
        ) from None
    finally:
        logger.removeHandler(causes)
        logger.propagate = propagated


class _DirectSocket(KafkaNetSocket):  # type: ignore[misc]
    """kafka-python leaves a refused socket to the garbage collector, which a worker seldom runs."""

    SCHEMES = ("direct",)

    async def sock_connect(self, net: Any, sock: socket, *args: Any, **kwargs: Any) -> socket:
        try:
            await super().sock_connect(net, sock, *args, **kwargs)
        except BaseException:
            sock.close()
            raise
        return sock


class _Causes(logging.Handler):
    last: Exception | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for each in record.args or ():
            is_untrusted = "certificate" in str(self.last)
            if is_untrusted or isinstance(self.last, SaslAuthenticationFailedError):
                return  # The broker then hangs up, which is not the cause.
            if isinstance(each, Exception) and not isinstance(each, _TIMEOUTS):
                self.last = each
