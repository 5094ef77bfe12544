package io.tarry.broker.cluster;

import java.util.stream.Stream;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * The calls that are sent to the leader of a shard. Any call may be lost, may arrive late, and may be sent again by its caller, so each is either
 * idempotent or fenced. The class that makes a call documents its body.
 */
public enum ShardCall {
    /** A client's request for shard 0. */
    FORWARD_KAFKA(1, Size.SMALL),
    FORWARD_HTTP(2, Size.LARGE),
    /** A node that has started asks shard 0 to list it. */
    REGISTER_NODE(3, Size.SMALL),
    /** Shard 0 sends changes to its metadata. */
    COPY_METADATA(4, Size.LARGE),
    /** Asks any shard for an id for an idempotent producer. */
    PRODUCER_ID(5, Size.SMALL),
    /** A shard asks the coordinator to make it part of a transaction. */
    ENLIST(6, Size.SMALL),
    /** The coordinator sends a transaction's outcome. */
    APPLY_OUTCOME(7, Size.SMALL),
    /** A shard asks the coordinator whether an outcome is still to come for a transaction that is overdue. */
    CONFIRM_TRANSACTION(8, Size.SMALL),
    /** The group coordinator resets or removes the state of share partitions. */
    CHANGE_SHARE_STATE(9, Size.SMALL),
    /** Asks for the progress of share groups. */
    READ_SHARE_STATE(10, Size.LARGE),
    /** Asks for the start and end offsets of a shard's partitions. */
    READ_OFFSETS(11, Size.LARGE),
    /** Asks shard 0 for the definition of a topic, by its name. The answer is empty if there is none. */
    FIND_TOPIC(12, Size.SMALL);

    /** How long a call waits for its answer, unless its caller says otherwise. */
    public static final long TIMEOUT_MS = 4000;

    private enum Size {
        SMALL,
        LARGE
    }

    private final int code;
    private final Size size;

    ShardCall(int code, Size size) {
        this.code = code;
        this.size = size;
    }

    /** Returns the number that stands for the call on the wire. */
    public int code() {
        return code;
    }

    /** Returns whether the call or its answer may have megabytes, behind which other calls must not wait. */
    public boolean mayBeLarge() {
        return size == Size.LARGE;
    }

    public static ShardCall of(int code) {
        return Stream.of(values())
                .filter(call -> call.code == code)
                .findAny()
                .orElseThrow(() ->
                        new UnsupportedVersionException("This node does not know the call " + code + ". Upgrade it."));
    }
}
