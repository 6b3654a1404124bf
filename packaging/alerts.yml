# SPDX-License-Identifier: GPL-2.0-only
# Prometheus alert rules for the metrics of shmwatch daemon --textfile.
groups:
  - name: shmwatch
    rules:
      - alert: SharedMemoryLeftOver
        expr: shmwatch_leftover_bytes > on(instance) 0.05 * node_memory_MemTotal_bytes
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Ended jobs have left over 5% of the node's memory in use. See shmwatch ls --leftover.
      - alert: JobsKilledByNodeShortage
        expr: increase(shmwatch_findings_total{code="oom-outside"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A job was OOM-killed within its own limit.
      - alert: JobsCannotReachPeers
        expr: sum by (instance) (increase(shmwatch_findings_total{code=~"connect-(timeout|unreachable)",severity="cause"}[1h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: Several jobs failed on addresses that this node cannot reach.
      - alert: JobsHangOnThisNode
        expr: increase(shmwatch_findings_total{code="hang",severity="cause"}[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: Several jobs hung here. shmwatch top shows whether others wait for one filesystem.
      - alert: ShmwatchLosesRecordings
        expr: >-
          increase(shmwatch_dropped_writes_total[15m]) > 0 or increase(shmwatch_publish_failures_total[15m]) > 10
          or increase(shmwatch_lost_recordings_total[15m]) > 0 or increase(shmwatch_damaged_recordings_total[15m]) > 0
          or shmwatch_disk_stall_seconds > 300 or shmwatch_publish_stall_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: The daemon cannot write or publish its recordings. Its log says why.
      - alert: ShmwatchStopped
        expr: time() - shmwatch_last_update_timestamp_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: The daemon has not written its metrics for five minutes.
