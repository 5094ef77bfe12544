package io.tarry.coordinator.group.state;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;

/**
 * Counts the creations, changes and deletions of topics. The count is saved in the snapshot, because a group stores the
 * version at which it last resolved its subscription patterns. Owned by the writer thread.
 */
public final class TopicsVersion implements StateMachine {
    private long version;

    public long get() {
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
