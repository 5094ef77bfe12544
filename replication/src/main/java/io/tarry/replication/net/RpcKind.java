package io.tarry.replication.net;

/** What a message between two nodes is. Its code is its place in this list, so add new ones at the end. */
public enum RpcKind {
    /** The answer to a call. */
    ANSWER,
    /** The same if it failed, with the reason in UTF-8. */
    REFUSAL,
    /** The first call on a connection. */
    HELLO,
    /** Asks how the node is doing. */
    REPORT,
    /** A position and the frame there, for the next {@link #APPEND}. It has no answer. */
    FRAME,
    APPEND,
    VOTE,
    ELECT_NOW,
    /** The leader no longer has the frames before an index. */
    BEHIND,
    OPEN_LOG_COPY,
    READ_LOG_COPY,
    ADD_MEMBER,
    REMOVE_MEMBER,
    /** A client's request, which only the leader can answer. */
    FORWARD,
    /** Asks for entries that are damaged on the caller's disk. */
    READ_ENTRIES
}
