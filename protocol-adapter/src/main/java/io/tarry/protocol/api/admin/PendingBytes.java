package io.tarry.protocol.api.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Estimates how many bytes of the log each partition's pending timers take, at one moment. Reading all timers could
 * take minutes, so this scales a sample up to each topic's exact count. The figures are exact if the sample includes
 * every timer.
 *
 * <p>Its methods read the disk. Not thread-safe.
 */
final class PendingBytes {
    private static final Logger LOG = LoggerFactory.getLogger(PendingBytes.class);
    private static final int SAMPLE_TIMERS = 4096;

    private final CommitLog log;
    private final Map<Integer, Long> countByTopic;
    private final Map<Integer, List<Timer>> sampleByTopic;
    private final double meanBytesOfAll;
    private final Map<Integer, Map<Integer, Long>> sampledBytesByTopicAndPartition = new HashMap<>();

    private PendingBytes(CommitLog log, Map<Integer, Long> countByTopic, List<Timer> sample) {
        this.log = log;
        this.countByTopic = countByTopic;
        this.sampleByTopic = sample.stream().collect(Collectors.groupingBy(Timer::topic));
        this.meanBytesOfAll = sample.stream().mapToInt(Timer::bytes).average().orElse(TimerEntry.FIXED_BYTES);
    }

    /** Completes on one of the broker's reader threads. */
    static CompletableFuture<PendingBytes> measure(Broker broker) {
        return broker.timers().stats().thenCompose(stats -> {
            CompletableFuture<List<Timer>> sample = stats.pendingByTopic().isEmpty()
                    ? completedFuture(List.of())
                    : broker.timers().sample(OptionalInt.empty(), SAMPLE_TIMERS);
            return sample.thenApplyAsync(
                    timers -> new PendingBytes(broker.storeReader().log(), stats.pendingByTopic(), timers),
                    broker.readers());
        });
    }

    long of(Partition partition) {
        Topic topic = partition.topic();
        long count = countByTopic.getOrDefault(topic.number(), 0L);
        List<Timer> sample = sampleByTopic.getOrDefault(topic.number(), List.of());
        boolean sampleShowsPartitions = sample.size() >= Math.min(count, topic.partitionCount());
        if (count == 0 || !sampleShowsPartitions) {
            double meanBytes = sample.stream().mapToInt(Timer::bytes).average().orElse(meanBytesOfAll);
            return Math.round(meanBytes * count / topic.partitionCount());
        }
        long sampledBytes = sampledBytesByTopicAndPartition
                .computeIfAbsent(topic.number(), number -> bytesByPartition(topic, sample))
                .getOrDefault(partition.index(), 0L);
        return Math.round((double) sampledBytes * count / sample.size());
    }

    /** Sums the sampled bytes by partition. This reads the log, because only a timer's entry has its partition. */
    private Map<Integer, Long> bytesByPartition(Topic topic, List<Timer> sample) {
        var bytes = new HashMap<Integer, Long>();
        DamagedFileException damage = null;
        for (Timer timer : sample) {
            try {
                bytes.merge(topic.partitionCount() == 1 ? 0 : partitionOf(timer), (long) timer.bytes(), Long::sum);
            } catch (DamagedFileException e) {
                damage = e;
            }
        }
        if (damage != null) {
            LOG.warn(
                    "The size of topic {} leaves out pending records that cannot be read: {}",
                    topic.name(),
                    damage.getMessage());
        }
        return bytes;
    }

    /** Returns -1 if the timer has been released and removed by cleaning since the sample was taken. */
    private int partitionOf(Timer timer) throws DamagedFileException {
        try (var lease = new MappingLease()) {
            TimerEntry entry = TimerEntry.readAlone(log, timer.position(), lease);
            return entry == null ? -1 : entry.partition();
        }
    }
}
