package io.tarry.store.log.format;

import org.jspecify.annotations.Nullable;

/**
 * What an entry says. All modules' kinds are listed here because their codes share one byte of the format; each body is
 * laid out beside the class that writes it.
 */
public enum EntryKind {
    /** A Kafka record batch, exactly as it is fetched. */
    BATCH(1),
    /** A held record, in a queue of the schedule topic. Like a batch, it starts with its offset. */
    TIMER(2),
    /** Which timers are released. */
    CURSOR(3),
    /** The sequence numbers of a producer's batch that was not stored as it came. */
    SEQUENCE(4),
    /** The end of the producer ids that may have been handed out. */
    PRODUCER_IDS(5),
    /** A topic's whole definition, when it is created or changed. */
    TOPIC(6),
    /** The end of a topic. Its number is never used again. */
    TOPIC_DELETED(7),
    /** A partition's new start offset. */
    START_OFFSET(8),
    /** All the settings that were changed on the running broker, for one node or for every node. */
    BROKER_SETTINGS(9),
    /** Records of the group coordinator: members, assignments and committed offsets. */
    GROUP_RECORDS(10),
    /** All the settings of one group. */
    GROUP_SETTINGS(11),
    /** Withdraws a held record, if it is still pending. */
    CANCEL(13),
    /** The members of a cluster. It opens every term there, and is alone in its frame. */
    MEMBERS(14),
    /** Bytes that a repair has dropped. */
    FILLER(12),
    /** The whole state of a transactional id, when it is taken, and when a transaction begins or ends. */
    TRANSACTION(16),
    /** A partition that has become part of an open transaction. */
    TRANSACTION_JOINED(17),
    /** The held records of a batch, until their transaction ends. */
    STAGED(18),
    /** Where an aborted transaction lies in a partition. It starts with the offset of its marker. */
    ABORTED(19),
    /** Offsets that were committed in a transaction. */
    PENDING_OFFSETS(20),
    /** What becomes of a producer's pending offsets. */
    OFFSETS_MARKER(21),
    /** All the credentials of one user, or that it has none left. */
    USER(24),
    /** An access rule, or its end. */
    ACL(25),
    /** All the quotas of one user or client id, or that it has none left. */
    QUOTA(26),
    /** Where a share group starts afresh in some partitions. */
    SHARE_RESET(32),
    /** Partitions that a share group has forgotten. */
    SHARE_REMOVED(33),
    /** What has become of records that a share group was given. */
    SHARE_PROGRESS(34);

    private static final @Nullable EntryKind[] BY_CODE = new EntryKind[256];

    static {
        for (EntryKind kind : values()) {
            BY_CODE[kind.code] = kind;
        }
    }

    private final byte code;

    EntryKind(int code) {
        this.code = (byte) code;
    }

    /** Whether such an entry is looked up by offset, and so has a slot in a ConsumeQueue. */
    public boolean isQueued() {
        return this == BATCH || this == TIMER || this == ABORTED;
    }

    /** Whether such an entry has bytes of producers' records, rather than the broker's own notes. */
    public boolean isProduced() {
        return isQueued() || this == CANCEL;
    }

    public byte code() {
        return code;
    }

    public static EntryKind of(byte code) {
        EntryKind kind = BY_CODE[code & 0xff];
        if (kind == null) {
            throw new IllegalStateException(
                    "The log has an entry of kind " + code + ", which a newer Tarry wrote. Upgrade to open it.");
        }
        return kind;
    }
}
