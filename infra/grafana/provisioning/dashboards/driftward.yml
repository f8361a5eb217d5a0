apiVersion: 1
providers:
  - name: driftward
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
