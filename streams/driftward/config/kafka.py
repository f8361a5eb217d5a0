"""Settings that every Kafka client shares."""

from typing import Annotated, Literal

from msgspec import Meta

from driftward.config.common import Positive, Section


class KafkaSettings(Section, frozen=True):
    partitions: Positive = 6
    replication: Positive | None = None  # the broker's default
    session_timeout: Annotated[float, Meta(ge=1)] = 10
    tls: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    sasl: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] | None = None
    username: str | None = None

    def __post_init__(self) -> None:
        if not self.tls and (self.ca_file or self.cert_file or self.sasl == "PLAIN"):
            raise ValueError("certificates and SASL PLAIN need `tls = true`")
        if bool(self.sasl) != bool(self.username):
            raise ValueError("`sasl` and `username` go together")
