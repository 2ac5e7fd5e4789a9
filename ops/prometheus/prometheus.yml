# For compose.yaml. Elsewhere, keep the job's name and list every node of every role.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: hubbub
    authorization:
      # Written by `hubbub metrics-token`.
      credentials_file: /run/hubbub/metrics-token
    # A name gives one address for each replica.
    dns_sd_configs:
      - names: [ingress, processor, projections]
        type: A
        port: 8080
