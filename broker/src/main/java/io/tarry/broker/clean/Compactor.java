package io.tarry.broker.clean;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.store.clean.CleanableStore;
import io.tarry.store.clean.Job;
import io.tarry.store.clean.Rewriter;
import io.tarry.store.env.Environment;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueueId;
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
 * Decides when to compact, and takes a {@link Round} through its jobs. A round copies other topics' records too, so it
 * starts only when a partition is due, or when enough of the log is waiting to matter for the disk.
 */
public final class Compactor {
    /** The part of the log that may wait for compaction when no partition is due. */
    private static final double TOLERATED_SHARE = 0.1;

    private final CleanableStore store;
    private final Topics topics;
    private final DecompressorPool decompressors;
    private final Environment env;
    private final Path folder;
    private final int maxKeys;
    /** Partitions that have damaged batches. */
    private final Set<QueueId> givenUp = new HashSet<>();

    private @Nullable CompactionMarks marks;
    private @Nullable Round round;
    private boolean shouldLook;
    private boolean maySeal;
    /** Whether the last job was handed out but did not finish. The rest of its round must not run then. */
    private boolean interrupted;

    public Compactor(
            CleanableStore store,
            Topics topics,
            DecompressorPool decompressors,
            Environment env,
            Path folder,
            long mapBytes) {
        this.folder = folder;
        this.store = store;
        this.topics = topics;
        this.decompressors = decompressors;
        this.env = env;
        this.maxKeys = (int) (mapBytes / LatestOffsets.BYTES_PER_KEY);
    }

    /** Called at each check. */
    void lookAgain() {
        shouldLook = true;
        maySeal = true;
    }

    @Nullable
    Job nextJob(Rewriter rewriter) {
        if (interrupted) {
            round = null;
            interrupted = false;
        }
        Job job = round == null ? begin(rewriter) : proceed(round, rewriter);
        if (job == null) {
            return null;
        }
        interrupted = true;
        return Job.sequence(job, Job.of(() -> interrupted = false));
    }

    private @Nullable Job begin(Rewriter rewriter) {
        if (!shouldLook || store.space().freeBytes() < store.space().maxFileBytes()) {
            return null;
        }
        if (marks == null) {
            return Job.of(() -> marks = new CompactionMarks(env.disk(), folder));
        }
        List<Backlog> backlogs = backlogs(marks, rewriter.sealedEnd());
        if (maySeal && rewriter.canSeal() && backlogs.stream().anyMatch(Backlog::needsSeal)) {
            maySeal = false;
            return rewriter.seal();
        }
        shouldLook = false;
        long waitingBytes = backlogs.stream().mapToLong(Backlog::dirtyBytes).sum();
        double toleratedBytes = Math.max(
                TOLERATED_SHARE * store.census().logBytes(), store.space().maxFileBytes() / 4.0);
        if (waitingBytes <= toleratedBytes && backlogs.stream().noneMatch(Backlog::due)) {
            return null;
        }
        round = new Round(
                store,
                decompressors,
                env.clock(),
                backlogs.stream().map(Backlog::target).toList(),
                maxKeys);
        return round.plan();
    }

    /** Those that are due come first, so that they have the table to themselves. */
    private List<Backlog> backlogs(CompactionMarks done, long sealedEnd) {
        var backlogs = new ArrayList<Backlog>();
        for (Topic topic : topics.all()) {
            for (Partition partition :
                    topic.policy().cleanup().compacts() ? topic.partitions() : List.<Partition>of()) {
                ConsumeQueue queue = store.queues().find(topic.number(), partition.index());
                CompactionMarks.Mark mark = done.of(partition);
                long nowMs = env.clock().wallMs();
                if (queue != null && (mark.cleanEnd() < partition.endOffset() || nowMs >= mark.nextTombstoneMs())) {
                    backlogs.add(Backlog.of(partition, queue, mark, sealedEnd, nowMs));
                }
            }
        }
        return backlogs.stream()
                .filter(each -> each.due() || each.worthIt())
                .filter(each -> each.target().policy.compacts() && !givenUp.contains(each.target().id))
                .sorted(Comparator.comparing(Backlog::due)
                        .thenComparing(Backlog::dirtyBytes)
                        .reversed())
                .toList();
    }

    private Job proceed(Round current, Rewriter rewriter) {
        Job rewrite = current.nextRewrite(rewriter);
        if (rewrite != null) {
            return rewrite;
        }
        round = null;
        // The checkpoint makes the records and the new queues durable before the marks vouch for them. And a fetch
        // that has read aborted records must have looked up their ranges before a later round can drop those.
        return Job.sequence(
                rewriter.refreshQueues(current.targets().stream()
                        .flatMap(target -> Stream.of(target.id, target.id.aborts()))
                        .toList()),
                Job.awaiting(store.queues()::earlierReaders),
                Job.awaiting(store::checkpoint),
                Job.of(() -> finish(current.targets(), requireNonNull(marks))));
    }

    private void finish(List<Target> targets, CompactionMarks done) throws IOException {
        for (Target target : targets) {
            if (target.isDamaged()) {
                givenUp.add(target.id);
            } else if (target.isActive()) {
                done.put(target.id, new CompactionMarks.Mark(target.mappedEnd, target.nextTombstoneMs));
                // The table was full, so the rest is for another round.
                shouldLook |= target.mappedEnd > target.cleanEnd && target.mappedEnd < target.limit;
            }
        }
        done.save(topics);
    }
}
