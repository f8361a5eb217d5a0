"""Servers that speak TLS, under a certificate authority made for the occasion."""

import os
import secrets

import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from infra.servers import Kafka, Timescale
from infra.servers.server import HOST, free_port

USERNAME = "monitor"
SECURITY = "org.apache.kafka.common.security"


def _certify(folder):
    """A new authority, its certificate's file, and a file with a server's key and certificate."""
    authority = trustme.CA()
    ca_file, identity_file = folder / "ca.pem", folder / "server.pem"
    authority.cert_pem.write_to_path(ca_file)
    identity = authority.issue_cert(HOST)
    key = load_pem_private_key(identity.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())  # for Java
    identity_file.touch(mode=0o600)
    identity_file.write_bytes(pkcs8 + identity.cert_chain_pems[0].bytes())
    return authority, ca_file, identity_file


class SecureTimescale(Timescale):
    def __init__(self, folder, settings=None):
        super().__init__(folder, settings)
        _, self.ca_file, identity = _certify(folder)
        if self.user is not None:
            os.chown(identity, self.user, -1)
        self.settings |= {"ssl": "on", "ssl_cert_file": identity, "ssl_key_file": identity}


class SecureKafka(Kafka):
    """It demands SASL on one port, and a client's certificate on another."""

    def __init__(self, folder, settings=None):
        super().__init__(folder, settings)
        self.password = secrets.token_hex(16)
        self.mutual_tls_address = f"{HOST}:{free_port()}"
        authority, self.ca_file, identity = _certify(folder)
        self.cert_file, self.key_file = folder / "client.pem", folder / "client.key"
        client = authority.issue_cert("client.example")
        client.cert_chain_pems[0].write_to_path(self.cert_file)
        client.private_key_pem.write_to_path(self.key_file)
        self.settings |= self._tls_settings(identity) | self._sasl_settings()

    def listeners(self):
        return {"SASL_SSL": self.address, "SSL": self.mutual_tls_address}

    def format_options(self):
        user = f"[name={USERNAME},password={self.password}]"
        users = [f"--add-scram=SCRAM-SHA-{bits}={user}" for bits in (256, 512)]
        return [*super().format_options(), *users]

    def _tls_settings(self, keystore):
        return {
            "inter.broker.listener.name": "SSL",
            "ssl.client.auth": "required",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
        }

    def _sasl_settings(self):
        plain = f'{SECURITY}.plain.PlainLoginModule required user_{USERNAME}="{self.password}";'
        scram = f"{SECURITY}.scram.ScramLoginModule required;"
        modules = {"PLAIN": plain, "SCRAM-SHA-256": scram, "SCRAM-SHA-512": scram}
        return {"sasl.enabled.mechanisms": ",".join(modules)} | {
            f"listener.name.sasl_ssl.{mechanism.lower()}.sasl.jaas.config": module
            for mechanism, module in modules.items()
        }
