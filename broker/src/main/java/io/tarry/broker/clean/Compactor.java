package io.tarry.broker.clean;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.positions.RelayPositions;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.store.clean.CleanableStore;
import io.tarry.store.clean.CleanerJob;
import io.tarry.store.clean.RewriteJobs;
import io.tarry.store.env.Environment;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.record.DecompressorPool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when to compact, and supplies the jobs of each {@link CompactionRound} in turn. A round also copies the
 * records of other topics, so it starts only when a partition is due, or when the uncompacted data takes a significant
 * share of the log. Owned by the cleaner thread.
 */
public final class Compactor {
    /** The share of the log that may stay uncompacted while no partition is due. */
    private static final double TOLERATED_SHARE = 0.1;

    private final CleanableStore store;
    private final Topics topics;
    private final RelayPositions relay;
    private final DecompressorPool decompressors;
    private final Environment env;
    private final Path folder;
    private final int maxKeys;
    /** Partitions with damaged batches, which later rounds skip. */
    private final Set<QueueId> damagedPartitions = new HashSet<>();

    private @Nullable CleanerOffsets cleanerOffsets;
    private @Nullable CompactionRound round;
    private boolean checkIsDue;
    private boolean maySeal;
    /** Whether the last job was started but did not finish. In that case the rest of its round must not run. */
    private boolean interrupted;

    public Compactor(
            CleanableStore store,
            Topics topics,
            RelayPositions relay,
            DecompressorPool decompressors,
            Environment env,
            Path folder,
            long mapBytes) {
        this.folder = folder;
        this.store = store;
        this.topics = topics;
        this.relay = relay;
        this.decompressors = decompressors;
        this.env = env;
        this.maxKeys = (int) (mapBytes / OffsetMap.BYTES_PER_KEY);
    }

    /** Makes {@link #nextJob} look for partitions to compact. Called at each of the cleaner's periodic checks. */
    void scheduleCheck() {
        checkIsDue = true;
        maySeal = true;
    }

    @Nullable
    CleanerJob nextJob(RewriteJobs rewriteJobs) {
        if (interrupted) {
            round = null;
            interrupted = false;
        }
        CleanerJob job = round == null ? begin(rewriteJobs) : proceed(round, rewriteJobs);
        if (job == null) {
            return null;
        }
        interrupted = true;
        return CleanerJob.sequence(job, CleanerJob.of(() -> interrupted = false));
    }

    private @Nullable CleanerJob begin(RewriteJobs rewriteJobs) {
        if (!checkIsDue || store.space().freeBytes() < store.space().maxFileBytes()) {
            return null;
        }
        if (cleanerOffsets == null) {
            return CleanerJob.of(() -> cleanerOffsets = new CleanerOffsets(env.disk(), folder));
        }
        List<CompactionBacklog> backlogs = backlogs(cleanerOffsets, rewriteJobs.sealedEnd());
        if (maySeal && rewriteJobs.canSeal() && backlogs.stream().anyMatch(CompactionBacklog::needsSeal)) {
            maySeal = false;
            return rewriteJobs.seal();
        }
        checkIsDue = false;
        long waitingBytes =
                backlogs.stream().mapToLong(CompactionBacklog::dirtyBytes).sum();
        double toleratedBytes = Math.max(
                TOLERATED_SHARE * store.segmentSamples().logBytes(),
                store.space().maxFileBytes() / 4.0);
        if (waitingBytes <= toleratedBytes && backlogs.stream().noneMatch(CompactionBacklog::due)) {
            return null;
        }
        round = new CompactionRound(
                store,
                decompressors,
                env.clock(),
                backlogs.stream().map(CompactionBacklog::target).toList(),
                maxKeys);
        return round.plan();
    }

    /**
     * Lists the partitions worth compacting. Due partitions come first, so that the others cannot fill the offset map
     * before them.
     */
    private List<CompactionBacklog> backlogs(CleanerOffsets offsets, long sealedEnd) {
        var backlogs = new ArrayList<CompactionBacklog>();
        for (Topic topic : topics.all()) {
            for (Partition partition :
                    topic.policy().cleanup().compacts() ? topic.partitions() : List.<Partition>of()) {
                ConsumeQueue queue = store.queues().find(topic.number(), partition.index());
                CleanerOffsets.Progress progress = offsets.of(partition);
                long nowMs = env.clock().wallMs();
                if (queue != null
                        && (progress.cleanEndOffset() < partition.endOffset() || nowMs >= progress.nextTombstoneMs())) {
                    backlogs.add(CompactionBacklog.of(
                            partition, queue, progress, relay.cleanableEnd(partition), sealedEnd, nowMs));
                }
            }
        }
        return backlogs.stream()
                .filter(each -> each.due() || each.reachesDirtyRatio())
                .filter(each -> each.target().policy.compacts() && !damagedPartitions.contains(each.target().id))
                .sorted(Comparator.comparing(CompactionBacklog::due)
                        .thenComparing(CompactionBacklog::dirtyBytes)
                        .reversed())
                .toList();
    }

    private CleanerJob proceed(CompactionRound current, RewriteJobs rewriteJobs) {
        CleanerJob rewrite = current.nextRewrite(rewriteJobs);
        if (rewrite != null) {
            return rewrite;
        }
        round = null;
        // Wait for earlier readers: a fetch that has read aborted records must look up their aborted ranges before a
        // later round can remove the ranges. Then checkpoint, so that the records and the new queues are durable before
        // the cleaner offsets say that they are compacted.
        return CleanerJob.sequence(
                rewriteJobs.refreshQueues(current.targets().stream()
                        .flatMap(target -> Stream.of(target.id, target.id.aborts()))
                        .toList()),
                CleanerJob.awaiting(store.queues()::awaitCurrentReaders),
                CleanerJob.awaiting(store::checkpoint),
                CleanerJob.of(() -> finish(current.targets(), requireNonNull(cleanerOffsets))));
    }

    private void finish(List<CompactionTarget> targets, CleanerOffsets offsets) throws IOException {
        for (CompactionTarget target : targets) {
            if (target.isDamaged()) {
                damagedPartitions.add(target.id);
            } else if (target.isActive()) {
                offsets.put(target.id, new CleanerOffsets.Progress(target.mappedEnd, target.nextTombstoneMs));
                // If the offset map filled up, another round must compact the rest.
                checkIsDue |= target.mappedEnd > target.cleanEnd && target.mappedEnd < target.limit;
            }
        }
        offsets.save(topics);
    }
}
