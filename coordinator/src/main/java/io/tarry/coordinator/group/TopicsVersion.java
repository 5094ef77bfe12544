package io.tarry.coordinator.group;

import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;

/**
 * Counts the creations, changes and deletions of topics. The count is saved, because a group stores the version that it last matched
 * its patterns against. Owned by the writer thread.
 */
final class TopicsVersion implements StateMachine {
    private long version;

    long get() {
        return version;
    }

    @Override
    public String name() {
        return "group-topics";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.TOPIC || entry.kind() == EntryKind.TOPIC_DELETED) {
            version++;
        }
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putLong(version);
    }

    @Override
    public void restore(Decoder snapshot) {
        version = snapshot.getLong();
    }
}
