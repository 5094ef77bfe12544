package io.tarry.replication.net;

/** The kinds of message between two nodes. The ordinal is the code on the wire, so add new kinds at the end. */
public enum RpcKind {
    /** The answer to a call. */
    ANSWER,
    /** The answer to a call that failed, with the reason in UTF-8. */
    REFUSAL,
    /** The first call on a connection, which identifies the caller. */
    HELLO,
    /** Asks for the node's {@link NodeReport}. */
    REPORT,
    /** A position and the frame at that position, which belongs to the next {@link #APPEND}. It has no answer. */
    FRAME,
    APPEND,
    VOTE,
    ELECT_NOW,
    /** Tells a follower that the leader has cleaned away frames which the follower needs. */
    BEHIND,
    OPEN_LOG_COPY,
    READ_LOG_COPY,
    ADD_MEMBER,
    REMOVE_MEMBER,
    /** A client's request, which only the leader can answer. */
    FORWARD,
    /** Asks for entries that are damaged on the caller's disk. This and the next two need feature level 2. */
    READ_ENTRIES,
    /** Asks for a piece of a frame that is damaged on the caller's disk. */
    READ_FRAME,
    /** An HTTP request, which only the leader can answer. */
    FORWARD_HTTP,
    /** Asks for the node's {@link HostReport}. This and the next are sent only on connections for the whole node. */
    HOST_REPORT,
    /** A call from one shard to the leader of another. */
    SHARD_CALL
}
