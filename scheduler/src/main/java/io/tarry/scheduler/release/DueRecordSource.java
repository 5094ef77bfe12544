package io.tarry.scheduler.release;

import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.TimerOptions;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.write.Quorum;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of due timers. If a record is damaged on this node, it uses a copy from another node of the
 * cluster. Owned by the release thread.
 */
public final class DueRecordSource implements TimerRecords.Source {
    private final CommitLog log;
    private final Function<List<Long>, CompletableFuture<List<Map<Long, ByteBuffer>>>> copiesOf;
    private final DamageLog damage;

    /**
     * The other nodes' answers for the damaged records of the next step, by position. An empty value means that no node
     * had an intact copy.
     */
    private final Map<Long, Optional<TimerEntry>> copies = new HashMap<>();

    /** Creates the source. {@code copiesOf} asks the other nodes for entries, as {@link Quorum#copiesOf} describes. */
    public DueRecordSource(
            CommitLog log,
            Function<List<Long>, CompletableFuture<List<Map<Long, ByteBuffer>>>> copiesOf,
            DamageLog damage) {
        this.log = log;
        this.copiesOf = copiesOf;
        this.damage = damage;
    }

    @Override
    public @Nullable TimerEntry read(Timer timer, MappingLease lease) throws DamagedFileException {
        try {
            return TimerEntry.read(log, timer.position(), lease);
        } catch (DamagedFileException e) {
            damage.found(e);
            return copies.getOrDefault(timer.position(), Optional.empty()).orElseThrow(() -> e);
        }
    }

    /** Returns whether the other nodes have already been asked for all of these damaged records. */
    boolean hasAskedFor(List<Timer> damaged) {
        return damaged.stream().allMatch(timer -> copies.containsKey(timer.position()));
    }

    /**
     * Asks the other nodes for their copies. Any thread may call this. The future completes with a task that stores the
     * answers, which must run on the release thread. It fails if no node has answered, so that the records are not set
     * aside while a good copy may exist.
     */
    CompletableFuture<IoTask> askOtherNodes(List<Timer> damaged) {
        return copiesOf.apply(damaged.stream().map(Timer::position).toList()).thenApply(answers -> () -> {
            for (Timer timer : damaged) {
                Optional<TimerEntry> copy = answers.stream()
                        .flatMap(answer -> Stream.ofNullable(answer.get(timer.position())))
                        .map(TimerEntry::new)
                        .filter(entry -> entry.isIntact()
                                && entry.timer(timer.position()).equals(timer))
                        .findAny();
                copies.put(timer.position(), copy);
                copy.ifPresent(found -> damage.copied(timer));
            }
        });
    }

    void forgetCopies() {
        copies.clear();
    }

    /** Adds a placeholder for each record that no node can read. */
    void setAside(List<Timer> damaged, TimerBatch placeholders) {
        damaged.forEach(timer -> placeholders.addSetAside(SetAsideEntry.salvage(log, timer)));
    }

    /** Returns whether a record's {@code x-delay-expire} has passed. */
    boolean hasExpired(Timer timer, long nowMs) {
        return optionsOf(timer).deadlineMs(timer.dueMs()) < nowMs;
    }

    /** Returns whether what becomes of a record depends on how late it is released, as it does if the record repeats or expires. */
    boolean dependsOnLateness(Timer timer) {
        TimerOptions options = optionsOf(timer);
        return options.series() != null || options.expireMs() != TimerOptions.NO_EXPIRY;
    }

    /** The tags of the result must not be read, because the log's file may be unmapped by then. */
    private TimerOptions optionsOf(Timer timer) {
        try (var lease = new MappingLease()) {
            TimerEntry record = read(timer, lease);
            return record == null ? TimerOptions.NONE : record.options();
        } catch (DamagedFileException reportedByRead) {
            return TimerOptions.NONE;
        }
    }
}
