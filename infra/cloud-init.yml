#cloud-config
# One Debian 13 machine that runs docker-compose.yml from boot. Set REPOSITORY below first.
# Only SSH is reachable from outside; tunnel to the rest.
package_update: true
packages: [docker.io, docker-cli, docker-buildx, docker-compose, git, unattended-upgrades]

write_files:
  - path: /etc/default/driftward
    permissions: "0600"
    content: |
      # The address of your copy of this repository, for `git clone`.
      REPOSITORY=

  - path: /etc/systemd/system/driftward.service
    content: |
      [Unit]
      Description=Driftward, with Kafka, TimescaleDB, Prometheus and Grafana
      Wants=network-online.target docker.service
      After=network-online.target docker.service

      [Service]
      Type=oneshot
      RemainAfterExit=yes
      WorkingDirectory=/opt/driftward
      ExecStart=docker compose up --build --wait
      ExecStop=docker compose stop
      Restart=on-failure
      RestartSec=30

      [Install]
      WantedBy=multi-user.target

  # Docker restarts a container that exits, but only reports one that fails its health check.
  - path: /etc/systemd/system/driftward-revive.service
    content: |
      [Unit]
      Description=Restart Driftward's unhealthy containers

      [Service]
      Type=oneshot
      ExecStart=sh -c 'docker ps --quiet --filter health=unhealthy --filter label=com.docker.compose.project=driftward | xargs --no-run-if-empty docker restart'

  - path: /etc/systemd/system/driftward-revive.timer
    content: |
      [Timer]
      OnCalendar=minutely

      [Install]
      WantedBy=timers.target

runcmd:
  - set -e
  - . /etc/default/driftward
  - git clone "${REPOSITORY:?set it in the cloud-init file}" /opt/driftward
  - /opt/driftward/infra/passwords.sh
  - systemctl enable --now --no-block driftward.service driftward-revive.timer
