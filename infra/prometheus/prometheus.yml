global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: driftward
    # Compose gives the name an address for each replica, so `--scale worker=3` needs no change.
    dns_sd_configs:
      - { names: [worker], type: A, port: 9464 }
