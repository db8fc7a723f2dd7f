# For `promtool test rules`. Time starts at 0, with one sample a minute. A check
# without exp_alerts asserts that the alert does not fire.
rule_files:
  - ../../dashboards/alerts.yml
evaluation_interval: 1m

tests:
  - name: only a running campaign that has stopped making progress is stalled
    interval: 1m
    input_series:
      - {series: 'reprofarm_workers{platform="a100"}', values: 1x60}
      - {series: 'reprofarm_pilots{platform="a100", state="pending"}', values: 1x60}
      - {series: 'reprofarm_campaign_running{campaign="stuck"}', values: 1x60}
      - {series: 'reprofarm_campaign_progress_timestamp_seconds{campaign="stuck"}', values: 0x60}
      - {series: 'reprofarm_backlog_cells{campaign="stuck", platform="a100", stage="first_run"}', values: 9x60}
      - {series: 'reprofarm_campaign_running{campaign="busy"}', values: 1x60}
      - {series: 'reprofarm_campaign_progress_timestamp_seconds{campaign="busy"}', values: 0+60x60}
      - {series: 'reprofarm_campaign_running{campaign="ended"}', values: 0x60}
      - {series: 'reprofarm_campaign_progress_timestamp_seconds{campaign="ended"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 29m, alertname: ReprofarmCampaignStalled}
      - eval_time: 32m
        alertname: ReprofarmCampaignStalled
        exp_alerts: &stalled
          - exp_labels: {severity: warning, campaign: stuck}
            exp_annotations:
              summary: Campaign stuck makes no progress, and is not waiting in the queue.
              description: "`reprofarm status` says what its cells and pilots wait for."

  - name: a campaign with neither workers nor pilots of its own is stalled
    interval: 1m
    input_series:
      - {series: 'reprofarm_workers{platform="a100"}', values: 0x300}
      - {series: 'reprofarm_pilots{platform="a100", state="pending"}', values: 0x300}
      - {series: 'reprofarm_pilots{platform="mi300a", state="pending"}', values: 1x300}
      - {series: 'reprofarm_campaign_running{campaign="stuck"}', values: 1x300}
      - {series: 'reprofarm_campaign_progress_timestamp_seconds{campaign="stuck"}', values: 0x300}
      - {series: 'reprofarm_backlog_cells{campaign="stuck", platform="a100", stage="first_run"}', values: 9x300}
      - {series: 'reprofarm_backlog_cells{campaign="stuck", platform="mi300a", stage="first_run"}', values: 0x300}
    alert_rule_test:
      - {eval_time: 32m, alertname: ReprofarmCampaignStalled, exp_alerts: *stalled}
      - {eval_time: 5h, alertname: ReprofarmCampaignQueued}

  - name: five hours in the queue are no stall, until the worker comes and does nothing
    interval: 1m
    input_series:
      - {series: 'reprofarm_workers{platform="a100"}', values: 0x299 1x30}
      - {series: 'reprofarm_pilots{platform="a100", state="pending"}', values: 1x299 0x30}
      # Other campaigns have workers on the platform where this one is done.
      - {series: 'reprofarm_workers{platform="mi300a"}', values: 2x330}
      - {series: 'reprofarm_campaign_running{campaign="stuck"}', values: 1x330}
      - {series: 'reprofarm_campaign_progress_timestamp_seconds{campaign="stuck"}', values: 0x330}
      - {series: 'reprofarm_backlog_cells{campaign="stuck", platform="a100", stage="confirming"}', values: 9x330}
      - {series: 'reprofarm_backlog_cells{campaign="stuck", platform="mi300a", stage="confirming"}', values: 0x330}
    alert_rule_test:
      - {eval_time: 3h, alertname: ReprofarmCampaignStalled}
      - {eval_time: 3h, alertname: ReprofarmCampaignQueued}
      - eval_time: 4h5m
        alertname: ReprofarmCampaignQueued
        exp_alerts:
          - exp_labels: {severity: info, campaign: stuck}
            exp_annotations:
              summary: Campaign stuck waits in the queue, with no result for four hours.
              description: "`reprofarm status` gives Slurm's reason. Smaller or shorter pilots may start sooner."
      - {eval_time: 5h10m, alertname: ReprofarmCampaignQueued}
      - {eval_time: 5h10m, alertname: ReprofarmCampaignStalled}
      - {eval_time: 5h16m, alertname: ReprofarmCampaignStalled, exp_alerts: *stalled}

  - name: two failed pilots fire for half an hour; one, or a restart, does not
    interval: 1m
    input_series:
      - {series: 'reprofarm_pilot_failures_total{platform="a100"}', values: 0x9 1x4 2x60}
      - {series: 'reprofarm_pilot_failures_total{platform="mi300a"}', values: 0x9 1x65}
      - {series: 'reprofarm_pilot_failures_total{platform="restarted"}', values: 7x9 0x65}
    alert_rule_test:
      - {eval_time: 12m, alertname: ReprofarmPilotsFailing}
      - eval_time: 16m
        alertname: ReprofarmPilotsFailing
        exp_alerts:
          - exp_labels: {severity: warning, platform: a100}
            exp_annotations:
              summary: Pilots of a100 end before doing any work.
              description: Read their logs in the state folder's pilots/. Three in a row stop the platform.
      - {eval_time: 50m, alertname: ReprofarmPilotsFailing}

  - name: GPUs are idle only if they are held, unused, and for long
    interval: 1m
    input_series:
      - {series: 'reprofarm_gpu_seconds_total{platform="wasted", state="busy"}', values: 0+12x60}
      - {series: 'reprofarm_gpu_seconds_total{platform="wasted", state="idle"}', values: 0+228x60}
      - {series: 'reprofarm_gpu_seconds_total{platform="used", state="busy"}', values: 0+60x60}
      - {series: 'reprofarm_gpu_seconds_total{platform="used", state="idle"}', values: 0+180x60}
      - {series: 'reprofarm_gpu_seconds_total{platform="cpu", state="busy"}', values: 0x60}
      - {series: 'reprofarm_gpu_seconds_total{platform="cpu", state="idle"}', values: 0x60}
      - {series: 'reprofarm_gpu_seconds_total{platform="released", state="busy"}', values: 0x60}
      - {series: 'reprofarm_gpu_seconds_total{platform="released", state="idle"}', values: 0+240x10 2400x50}
    alert_rule_test:
      - {eval_time: 25m, alertname: ReprofarmGpusIdle}
      - eval_time: 32m
        alertname: ReprofarmGpusIdle
        exp_alerts:
          - exp_labels: {severity: warning, platform: wasted}
            exp_annotations:
              summary: The GPUs held on wasted are busy 5% of the time.
              description: If the cores are busy with builds, give each pilot more cpus or fewer gpus.

  - name: quarantine fires until the nodes are released
    interval: 1m
    input_series:
      - {series: reprofarm_quarantined_nodes, values: 0x4 2x4 0x4}
    alert_rule_test:
      - {eval_time: 3m, alertname: ReprofarmNodesQuarantined}
      - eval_time: 6m
        alertname: ReprofarmNodesQuarantined
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Nodes in quarantine: 2."
              description: "`reprofarm nodes` gives the reasons, and `--release NODE` takes a mended node back."
      - {eval_time: 12m, alertname: ReprofarmNodesQuarantined}

  - name: old figures matter only if a campaign was running
    interval: 1m
    input_series:
      - {series: 'reprofarm_updated_timestamp_seconds{instance="killed"}', values: 0x20}
      - {series: 'reprofarm_campaign_running{instance="killed", campaign="a"}', values: 1x20}
      - {series: 'reprofarm_updated_timestamp_seconds{instance="finished"}', values: 0x20}
      - {series: 'reprofarm_campaign_running{instance="finished", campaign="a"}', values: 0x20}
      - {series: 'reprofarm_updated_timestamp_seconds{instance="alive"}', values: 0+60x20}
      - {series: 'reprofarm_campaign_running{instance="alive", campaign="a"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: ReprofarmCoordinatorSilent}
      - eval_time: 12m
        alertname: ReprofarmCoordinatorSilent
        exp_alerts:
          - exp_labels: {severity: critical, instance: killed}
            exp_annotations:
              summary: The coordinator stopped refreshing its metrics while a campaign ran.
              description: If it has died, start it again; the campaign resumes.
