# Prometheus rules for reprofarm. Series are matched on job and instance, so
# that one Prometheus can watch several coordinators.
groups:
  - name: reprofarm
    rules:
      # Exists only while the campaign runs.
      - record: campaign:reprofarm_without_progress:seconds
        expr: |
          time() - reprofarm_campaign_progress_timestamp_seconds
            and reprofarm_campaign_running == 1

      # Exists only while a campaign waits for Slurm alone: a platform on which
      # it has cells left has a pilot in the queue, and none has a worker.
      - record: campaign:reprofarm_queued_cells:sum
        expr: |
          sum without (platform, stage) (
            reprofarm_backlog_cells > 0
              and on (job, instance, platform) reprofarm_pilots{state="pending"} > 0
          )
          unless on (job, instance, campaign) (
            reprofarm_backlog_cells > 0
              and on (job, instance, platform) reprofarm_workers > 0
          )

      - alert: ReprofarmCampaignStalled
        expr: |
          campaign:reprofarm_without_progress:seconds > 15 * 60
            unless campaign:reprofarm_queued_cells:sum
        # Gives a worker that has just left the queue time for its first result.
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Campaign {{ $labels.campaign }} makes no progress, and is not waiting in the queue.
          description: "`reprofarm status` says what its cells and pilots wait for."

      - alert: ReprofarmCampaignQueued
        expr: |
          campaign:reprofarm_without_progress:seconds > 4 * 3600
            and campaign:reprofarm_queued_cells:sum
        labels:
          severity: info
        annotations:
          summary: Campaign {{ $labels.campaign }} waits in the queue, with no result for four hours.
          description: "`reprofarm status` gives Slurm's reason. Smaller or shorter pilots may start sooner."

      - alert: ReprofarmPilotsFailing
        expr: increase(reprofarm_pilot_failures_total[30m]) >= 2
        labels:
          severity: warning
        annotations:
          summary: Pilots of {{ $labels.platform }} end before doing any work.
          description: Read their logs in the state folder's pilots/. Three in a row stop the platform.

      - alert: ReprofarmGpusIdle
        # A platform that holds no GPU gives 0 / 0, which is not below anything.
        expr: |
          sum without (state) (rate(reprofarm_gpu_seconds_total{state="busy"}[10m]))
            / sum without (state) (rate(reprofarm_gpu_seconds_total[10m])) < 0.1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The GPUs held on {{ $labels.platform }} are busy {{ $value | humanizePercentage }} of the time.
          description: If the cores are busy with builds, give each pilot more cpus or fewer gpus.

      - alert: ReprofarmNodesQuarantined
        expr: reprofarm_quarantined_nodes > 0
        labels:
          severity: warning
        annotations:
          summary: "Nodes in quarantine: {{ $value }}."
          description: "`reprofarm nodes` gives the reasons, and `--release NODE` takes a mended node back."

      # A Pushgateway or a textfile goes on showing a dead coordinator's figures.
      - alert: ReprofarmCoordinatorSilent
        expr: |
          time() - reprofarm_updated_timestamp_seconds > 10 * 60
            and on (job, instance) reprofarm_campaign_running == 1
        labels:
          severity: critical
        annotations:
          summary: The coordinator stopped refreshing its metrics while a campaign ran.
          description: If it has died, start it again; the campaign resumes.
