#!/bin/sh
# Add to .env whatever docker-compose.yml needs and .env lacks. Nothing there is changed.
set -eu
cd "$(dirname "$0")/.."
umask 077
touch .env
chmod 600 .env

add() {
    grep -q "^$1=" .env || printf '%s=%s\n' "$1" "$2" >>.env
}

[ -z "$(tail -c 1 .env)" ] || echo >>.env
for name in POSTGRES_PASSWORD GRAFANA_DB_PASSWORD GRAFANA_ADMIN_PASSWORD CONSOLE_TOKEN; do
    add "$name" "$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done

# These two let `driftward` on this machine reach the containers.
add DRIFTWARD_BROKER 127.0.0.1:9092
add DRIFTWARD_DB "postgresql://driftward:$(sed -n 's/^POSTGRES_PASSWORD=//p' .env)@127.0.0.1:5432/driftward"
echo "The passwords are in $PWD/.env"
