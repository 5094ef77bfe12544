package io.tarry.store.log.format;

import org.jspecify.annotations.Nullable;

/**
 * The type of an entry. The kinds of all modules are listed here, because their codes share one byte of the format. The
 * layout of each body is documented in the class that writes it.
 */
public enum EntryKind {
    /** A Kafka record batch, exactly as it is fetched. */
    BATCH(1),
    /** A delayed record, queued in a partition of the schedule topic. Like a batch, its body starts with its offset. */
    TIMER(2),
    /** The release cursor, which records how far the release of timers has got. */
    CURSOR(3),
    /** The sequence numbers of an idempotent producer's batch that was not stored in its original form. */
    SEQUENCE(4),
    /** The exclusive upper bound of the producer ids that may have been handed out. */
    PRODUCER_IDS(5),
    /** A topic's whole definition, when it is created or changed. */
    TOPIC(6),
    /** The deletion of a topic. Its number is never used again. */
    TOPIC_DELETED(7),
    /** A partition's new start offset. */
    START_OFFSET(8),
    /** All the settings that were changed on the running broker, for one node or for every node. */
    BROKER_SETTINGS(9),
    /** Records of the group coordinator: members, assignments and committed offsets. */
    GROUP_RECORDS(10),
    /** All the settings of one group. */
    GROUP_SETTINGS(11),
    /** Cancels a timer, if it is still pending. */
    CANCEL(13),
    /** The members of a cluster. In a cluster, every term begins with this entry. It is always alone in its frame. */
    MEMBERS(14),
    /** The feature level, when it rises. */
    FEATURE_LEVEL(15),
    /** Bytes that a repair has dropped. */
    FILLER(12),
    /**
     * The whole state of a transactional id. It is written when a producer claims the id, and when a transaction begins
     * or ends.
     */
    TRANSACTION(16),
    /** A partition that has become part of an open transaction. */
    TRANSACTION_JOINED(17),
    /** The delayed records of a transactional batch, which are staged until the transaction ends. */
    STAGED(18),
    /**
     * The offset range of an aborted transaction in a partition. Its body starts with the offset of the abort marker.
     */
    ABORTED(19),
    /** Group offsets that were committed in a transaction, and are pending until it ends. */
    PENDING_OFFSETS(20),
    /** Commits or aborts a producer's pending offsets. */
    OFFSETS_MARKER(21),
    /** Like {@link #CURSOR}, with a cursor for each topic that received records. */
    TOPIC_CURSORS(22),
    /** Events in the history of ids, written in the same frame as what they describe. */
    HISTORY(23),
    /** All the credentials of one user, or the removal of that user. */
    USER(24),
    /** The creation or deletion of an ACL. */
    ACL(25),
    /** All the quotas of one user or client id, or their removal. */
    QUOTA(26),
    /** Events in the history of ids that say what earlier timers and cancels turned out to do. */
    OUTCOMES(27),
    /** A share group's new start offsets in some partitions. */
    SHARE_RESET(32),
    /** The removal of a share group's state for some partitions. */
    SHARE_REMOVED(33),
    /** The delivery state of records that were given to a share group. */
    SHARE_PROGRESS(34),
    /** What the relay has forwarded to one topic on Kafka, and what it is about to forward. */
    RELAY_TRANSFER(35),
    /** How far the relay has read its inbox on Kafka. It is in the same frame as the records that were read. */
    RELAY_INBOX(36),
    /** The nodes of a cluster with several shards, and the nodes that each shard should be on. */
    SHARD_LAYOUT(40),
    /** How much of shard 0's metadata has been copied to other shards. */
    METADATA_VERSION(41);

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

    /** Whether such an entry results from producers' records, rather than from the broker's own bookkeeping. */
    public boolean isProduced() {
        return isQueued() || this == CANCEL || this == HISTORY || this == OUTCOMES;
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
