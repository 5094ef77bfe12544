package io.tarry.broker.tools;

import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.repair.LogAudit;
import io.tarry.store.repair.LogDamage;
import io.tarry.store.repair.OfflineStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks a stopped broker's log in one pass, and tracks its topics along the way. */
public final class LogInspection {
    /** Receives the entries and problems that the pass finds. */
    public interface Listener {
        /** Called for each entry. The topic is null if the entry belongs to no topic, or to a deleted one. */
        default void entry(Entry entry, @Nullable Topic topic) throws IOException {}

        void problem(String description);

        /** Called periodically with the completed fraction, from 0 to 1. */
        default void progress(double share) {}
    }

    private static final int PROGRESS_ENTRIES = 1024;

    private final OfflineStore store;
    private final Listener listener;
    private final Topics topics = new Topics(
            0,
            () -> 1,
            new TopicSettings(new BrokerConfig(Map.of()), Environment.system().clock()),
            Long.MAX_VALUE);
    private final LostOffsets losses = new LostOffsets();
    private final List<IoTask> drops = new ArrayList<>();
    private final Set<QueueId> wrongQueues = new HashSet<>();
    private long snapshotEnd;
    private long queuesEnd;
    private long entries;

    /** The store's log must be loaded. */
    public LogInspection(OfflineStore store, Listener listener) {
        this.store = store;
        this.listener = listener;
    }

    /** Checks the snapshot, checkpoint and queue files, and makes {@link #run} also compare the queues with the log. */
    public void includeCaches() throws IOException {
        store.damagedStateFiles().forEach(file -> listener.problem(file + " is damaged"));
        try {
            long end = store.loadQueues();
            store.queues().checkSlots();
            queuesEnd = end;
        } catch (DamagedFileException e) {
            listener.problem(String.valueOf(e.getMessage()));
        }
    }

    public void run() throws IOException {
        snapshotEnd = store.restore(topics);
        LogAudit audit = store.audit();
        audit.walk(new LogAudit.Visitor() {
            @Override
            public void entry(Entry entry) throws IOException {
                visit(entry, audit);
            }

            @Override
            public void damage(LogDamage damage) {
                listener.problem(damage.description());
                losses.noteDamage();
                drops.add(damage.drop());
            }
        });
        listener.progress(1);
    }

    private void visit(Entry entry, LogAudit audit) throws IOException {
        if (entries++ % PROGRESS_ENTRIES == 0) {
            listener.progress(Math.min((double) entry.bodyPosition() / Math.max(store.durableEnd(), 1), 1));
        }
        Partition partition = topics.find(entry.topic(), entry.partition());
        if (entry.bodyPosition() > snapshotEnd) {
            if (partition == null && Topics.needsPartition(entry.kind())) {
                losses.noteOrphan(entry);
                drops.add(audit.dropTaskFor(entry));
            } else {
                topics.apply(entry);
            }
        }
        if (entry.kind() == EntryKind.BATCH && partition != null) {
            losses.noteBatch(partition, entry);
        }
        boolean queued = entry.kind() == EntryKind.TIMER || (entry.kind().isQueued() && partition != null);
        if (queued && entry.bodyPosition() < queuesEnd && !store.queues().hasSlotFor(entry)) {
            reportQueue(entry, partition);
        }
        int topic = entry.kind() == EntryKind.TIMER ? TimerEntry.of(entry).topic() : entry.topic();
        Partition first = topics.find(topic, 0);
        listener.entry(entry, first == null ? null : first.topic());
    }

    private void reportQueue(Entry entry, @Nullable Partition partition) {
        if (wrongQueues.add(new QueueId(entry.topic(), entry.partition()))) {
            listener.problem("The queue of %s does not agree with the log at position %d"
                    .formatted(
                            partition == null ? ScheduleTopic.NAME + "-" + entry.partition() : partition,
                            entry.bodyPosition()));
        }
    }

    public long entries() {
        return entries;
    }

    public boolean isLogDamaged() {
        return !drops.isEmpty();
    }

    /** Describes the offsets that are lost with the damaged parts of the log, one line for each range. */
    public List<String> losses() {
        return losses.describe(topics.all());
    }

    /** Discards the damaged parts of the log. The caches must be rebuilt afterwards. */
    public void dropDamage() throws IOException {
        for (IoTask drop : drops) {
            drop.run();
        }
    }
}
