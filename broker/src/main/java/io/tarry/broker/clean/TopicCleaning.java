package io.tarry.broker.clean;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.scheduler.Scheduler;
import io.tarry.store.Store;
import io.tarry.store.clean.CleaningPolicy;
import io.tarry.store.clean.Job;
import io.tarry.store.clean.Rewriter;
import io.tarry.store.env.Clock;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.record.Batch;
import org.jspecify.annotations.Nullable;

/** Tells the cleaner which entries are live. */
public record TopicCleaning(
        Store store, Topics topics, Scheduler scheduler, Compactor compactor, KeyIndex keys, Clock clock)
        implements CleaningPolicy {
    @Override
    public boolean isLive(Entry entry) {
        return switch (entry.kind()) {
            case BATCH -> {
                Partition partition = topics.find(entry.topic(), entry.partition());
                yield partition != null && Batch.lastOffset(entry.buffer(), entry.bodyAt()) >= partition.startOffset();
            }
            case TIMER, CANCEL -> scheduler.isLive(entry);
            // These only change state, which the snapshot has.
            case CURSOR,
                    SEQUENCE,
                    PRODUCER_IDS,
                    TOPIC,
                    TOPIC_DELETED,
                    START_OFFSET,
                    BROKER_SETTINGS,
                    GROUP_RECORDS,
                    GROUP_SETTINGS,
                    FILLER -> false;
        };
    }

    @Override
    public boolean isKeyed(Entry entry) {
        Partition partition = entry.kind() == EntryKind.BATCH ? topics.find(entry.topic(), entry.partition()) : null;
        return partition != null && partition.topic().policy().cleanup().compacts();
    }

    @Override
    public Job expire() {
        compactor.lookAgain();
        keys.sweep();
        scheduler.sweep();
        return new Retention(store, topics, clock.wallMs());
    }

    @Override
    public @Nullable Job nextJob(Rewriter rewriter) {
        return compactor.nextJob(rewriter);
    }
}
