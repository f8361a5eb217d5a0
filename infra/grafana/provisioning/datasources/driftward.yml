apiVersion: 1
datasources:
  - name: Driftward results
    uid: driftward-results
    type: grafana-postgresql-datasource
    url: timescaledb:5432
    user: grafana
    jsonData: { database: driftward, sslmode: disable, postgresVersion: 1500, timescaledb: true }
    secureJsonData:
      password: $GRAFANA_DB_PASSWORD
  - name: Driftward workers
    uid: driftward-workers
    type: prometheus
    access: proxy
    url: http://prometheus:9090
