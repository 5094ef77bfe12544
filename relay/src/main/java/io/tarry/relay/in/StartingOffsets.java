package io.tarry.relay.in;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.positions.InboxPosition;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.kafka.KafkaCluster;
import io.tarry.relay.kafka.KafkaTopic;
import io.tarry.relay.status.RelayCounters;
import io.tarry.store.env.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Decides where to go on reading the inbox, and reports whatever shows that records have been lost or may be repeated. */
record StartingOffsets(RelayConfig config, KafkaCluster kafka, RelayCounters counters, Clock clock) {

    /** Something to report once the offsets have been stored. A former leader's offsets are out of date too, but its write fails. */
    private record Finding(boolean isGap, String message) {}

    /** The offset of each partition. {@code report} must be run once they have been stored. */
    record Decision(Map<Integer, Long> offsets, Runnable report) {}

    /** {@code mayBeRestored} is false once this leader has compared the log with Kafka's group, so that one restore is reported once. */
    Decision decide(KafkaTopic inbox, InboxPosition stored, boolean mayBeRestored) throws InterruptedException {
        Map<Integer, OffsetAndMetadata> group = kafka.committedOffsets(config.name(), inbox);
        Map<Integer, Long> earliest = kafka.offsets(inbox, OffsetSpec.earliest());
        Map<Integer, Long> latest = kafka.offsets(inbox, OffsetSpec.latest());
        var findings = new ArrayList<Finding>();
        boolean isSameTopic = stored.topicId().equals(inbox.id());
        if (!isSameTopic && !stored.nextOffsets().isEmpty()) {
            findings.add(new Finding(
                    true,
                    "The inbox %s is not the topic that the relay read last. Any records of that one which the relay had not read are lost."
                            .formatted(inbox.name())));
        }
        var offsets = new HashMap<Integer, Long>();
        for (int partition = 0; partition < inbox.partitionCount(); partition++) {
            String name = inbox.name() + "-" + partition;
            long first = requireNonNull(earliest.get(partition));
            long end = requireNonNull(latest.get(partition));
            Long own = isSameTopic ? stored.nextOffsets().get(partition) : null;
            OffsetAndMetadata committed = group.get(partition);
            long offset = own != null ? own : committed != null ? committed.offset() : first;
            if (own == null && committed != null && committed.offset() > first) {
                findings.add(new Finding(
                        false,
                        ("The group %s has read %s up to offset %d, but this log has read none of it. The data folder is new, or another Tarry has the same %s."
                                        + " The relay goes on from that offset, so records that were pending in the other log are not delivered.")
                                .formatted(config.name(), name, offset, RelayConfig.NAME)));
            } else if (own != null && committed != null && committed.offset() > own && mayBeRestored) {
                findings.add(new Finding(
                        false,
                        ("The group %s has read %s up to offset %d, but this log only up to %d. The data folder has been restored from a backup, or another Tarry has the same %s."
                                        + " The relay reads those records again, so some may be delivered twice.")
                                .formatted(config.name(), name, committed.offset(), own, RelayConfig.NAME)));
            }
            if (offset < first) {
                findings.add(new Finding(
                        true,
                        ("Kafka has deleted the offsets %d to %d of %s before the relay read them. Those records and cancels are lost."
                                        + " Raise the topic's retention.ms or retention.bytes.")
                                .formatted(offset, first - 1, name)));
            } else if (offset > end) {
                findings.add(new Finding(
                        true,
                        "The relay had read %s up to offset %d, but it now ends at %d. Kafka has lost records, and the relay may have missed some that replaced them."
                                .formatted(name, offset, end)));
            }
            offsets.put(partition, Math.min(Math.max(offset, first), end));
        }
        return new Decision(offsets, () -> findings.forEach(this::report));
    }

    private void report(Finding finding) {
        if (finding.isGap()) {
            counters.noteGap(clock.wallMs(), finding.message());
        } else {
            counters.noteMismatch(clock.wallMs(), finding.message());
        }
    }
}
