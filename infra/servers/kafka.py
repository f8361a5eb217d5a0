"""A single-node Apache Kafka in KRaft mode, run from the jars that Maven resolves."""

import secrets
import signal
from pathlib import Path

from infra.servers.cache import cached, require, run
from infra.servers.server import HOST, Server, free_port

VERSION = "4.1.0"

POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>driftward</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""

# A small heap and the quick compiler only: the broker shares a laptop with what is being tested.
JVM_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]

SINGLE_NODE = {
    "node.id": 1,
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
}


def _download_jars(folder: Path) -> None:
    maven = require("mvn", "Maven")
    (folder / "pom.xml").write_text(POM)
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
    run(maven, "--batch-mode", "--quiet", "--file", folder, goal, "-DoutputDirectory=libs")


class Kafka(Server):
    ready_line = "Kafka Server started"
    stop_signal = signal.SIGTERM
    crash_signal = signal.SIGKILL

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def listeners(self) -> dict[str, str]:
        """The address for each security protocol that clients may use."""
        return {"PLAINTEXT": self.address}

    def format_options(self) -> list[str]:
        """What the cluster's first metadata holds."""
        return [f"--cluster-id={secrets.token_urlsafe(16)}"]

    def prepare(self) -> list[str | Path]:
        java: list[str | Path] = [require("java", "Java 17 or later"), *JVM_OPTIONS]
        java += ["-cp", cached(f"kafka-{VERSION}", _download_jars) / "libs" / "*"]
        properties = self.folder / "server.properties"
        properties.write_text("".join(f"{k}={v}\n" for k, v in self._properties().items()))
        if not (self.data / "meta.properties").exists():
            options = [f"--config={properties}", *self.format_options()]
            run(*java, "kafka.tools.StorageTool", "format", *options)
        return [*java, "kafka.Kafka", properties]

    def _properties(self) -> dict[str, object]:
        controller = f"{HOST}:{self.remembered('controller-port', str(free_port()))}"
        listeners = ",".join(f"{name}://{address}" for name, address in self.listeners().items())
        return {
            **SINGLE_NODE,
            "log.dirs": self.data,
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in self.listeners())]
            ),
            "controller.quorum.voters": f"1@{controller}",
            **self.settings,
        }
