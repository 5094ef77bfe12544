groups:
  - name: tarry
    rules:
      # A target counts as Tarry's if its job is named so, or if it has reported Tarry's metrics in the last day.
      - alert: TarryDown
        expr: up{job=~"(?i).*tarry.*"} == 0 or (up == 0 and on (job, instance) present_over_time(tarry_log_open[1d]))
        for: 1m
        annotations:
          summary: Prometheus cannot read a node's metrics. The node is down, or its HTTP API refuses the scrape.
      - alert: TarryMissing
        expr: absent(tarry_log_open)
        for: 5m
        annotations:
          summary: No node reports any metrics, so no other alert can fire. Check the nodes and Prometheus's targets.
      - alert: TarryDiskFull
        expr: tarry_disk_full == 1
        annotations:
          summary: Producers are refused. Delete records or topics, shorten a retention, or grow the disk.
      - alert: TarryDiskFilling
        expr: predict_linear(tarry_disk_free_bytes[1h], 4 * 3600) < 0
        for: 15m
        annotations:
          summary: At this rate the disk is full within four hours.
      - alert: TarryDiskStalled
        expr: tarry_disk_stalled_seconds > 5
        annotations:
          summary: A write to the log hangs, so producers time out. Check the disk.
      - alert: TarryDamagedDelayedRecords
        expr: tarry_delayed_damaged > 0
        annotations:
          summary: A delayed record was damaged and has not been delivered. Run 'tarry delayed damaged'.
      - alert: TarryKeyIndexOff
        expr: tarry_key_index_off == 1
        annotations:
          summary: The key index could not be written. Mend its folder and restart the broker.
      - alert: TarryStateNearItsLimit
        expr: sum without (kind) (tarry_state_bytes) > 0.6 * tarry_state_limit_bytes
        for: 15m
        annotations:
          summary: New topics, producers or groups may soon be refused. Give the broker more heap.
      - alert: TarryInternalErrors
        expr: increase(tarry_internal_errors_total[10m]) > 0
        annotations:
          summary: The broker has survived a bug. Its log has the stack trace.
      - alert: TarryDeliveriesLate
        expr: tarry_delayed_overdue_seconds > 30
        for: 2m
        annotations:
          summary: Due records are waiting. Look for a pause or a full disk.
      - alert: TarrySlowFlushes
        expr: histogram_quantile(0.99, rate(tarry_flush_seconds_bucket[5m])) > 1
        for: 10m
        annotations:
          summary: Flushes take over a second.
      - alert: TarryRefusingBatches
        expr: rate(tarry_refused_batches_total[5m]) > 0
        for: 10m
        annotations:
          summary: A producer keeps sending invalid records. The broker's log says why.
      - alert: TarryMisspelledDelayHeaders
        expr: rate(tarry_delayed_near_misses_total[5m]) > 0
        for: 10m
        annotations:
          summary: A producer sends a header such as x_delay, which delays nothing. The broker's log names it.
      - alert: TarryHasNoLeader
        expr: tarry_cluster_has_leader == 0
        for: 30s
        annotations:
          summary: The node sees no leader, so it takes no writes. Start a majority of the nodes.
      - alert: TarryShardHasNoLeader
        expr: tarry_cluster_shards_without_leader > 0 and tarry_cluster_has_leader == 1
        for: 30s
        annotations:
          summary: A shard has no leader, so its topics accept and deliver nothing. 'tarry cluster status' names its nodes.
      - alert: TarryShardMoveUnfinished
        expr: tarry_cluster_shards_moving > 0
        for: 6h
        annotations:
          summary: A shard is still being made or moved. Check that the nodes which should have it are running and have room.
      - alert: TarryMemberOutOfSync
        expr: tarry_cluster_members_in_sync < tarry_cluster_members
        for: 10m
        annotations:
          summary: A member is down or far behind, so one more failure may stop the cluster.
      - alert: TarryMemberDiskStalled
        expr: tarry_cluster_members_by_health{health="disk_stalled"} > 0
        annotations:
          summary: A node's disk does not respond, so it stores no writes. 'tarry cluster status' names the node.
      - alert: TarryMemberDiskFull
        expr: tarry_cluster_members_by_health{health="disk_full"} > 0
        for: 1m
        annotations:
          summary: A follower has no room for the leader's writes. Grow its disk, or delete data until the rest fits.
      - alert: TarryMemberDiskLow
        expr: tarry_cluster_members_by_health{health="disk_low"} > 0
        for: 5m
        annotations:
          summary: A node has too little disk to accept records as the leader. Grow its disk, or delete data.
      - alert: TarryLogDamaged
        expr: tarry_scrub_damaged_segments > 0
        for: 5m
        annotations:
          summary: The node has damage that it has not been able to repair from the others. Its log names the file.
      - alert: TarryLogRepaired
        expr: increase(tarry_scrub_repaired_frames_total[1h]) > 0
        annotations:
          summary: The node has repaired damage in its log. Nothing was lost, but its disk may be failing.
      - alert: TarryLogNotOpen
        expr: tarry_log_open == 0
        for: 5m
        annotations:
          summary: The node serves no clients. It is copying the log, its disk hangs, or it has no shard yet. Its log says which.
      - alert: TarryFrequentElections
        expr: changes(tarry_cluster_leader_epoch[15m]) > 5
        annotations:
          summary: The leader keeps changing. Look for a slow disk, a bad link or long pauses of a node.
      - alert: TarryUpgradeUnfinished
        expr: tarry_feature_level < tarry_feature_level_supported
        for: 7d
        annotations:
          summary: New features are still off. Upgrade the remaining nodes, or remove feature.level.max.
      - alert: TarryRelayFailing
        expr: tarry_relay_failing > 0
        for: 2m
        annotations:
          summary: The relay cannot read its inbox or write to a target, so records wait. 'tarry relay status' says why.
      - alert: TarryRelayBehind
        expr: tarry_relay_lag_seconds > 60
        for: 2m
        annotations:
          summary: The relay is more than a minute behind. If the topic is the inbox, look for a transaction that stays open there.
      - alert: TarryRelayDeadLetters
        expr: increase(tarry_relay_dead_letters_total[15m]) > 0
        annotations:
          summary: The relay could not deliver some records. Each is in the dead-letter topic on Kafka, with the reason.
      # These two are counted as the broker starts, before the first scrape, so increase() would miss them.
      - alert: TarryRelayGap
        expr: tarry_relay_gaps_total > 0
        annotations:
          summary: Records were deleted before the relay had read them. 'tarry relay status' names the offsets.
      - alert: TarryRelayMismatch
        expr: tarry_relay_mismatches_total > 0
        annotations:
          summary: Kafka remembers more of the relay than Tarry does, as after a restore. Records may have been repeated.
