package io.tarry.store.log.format;

import java.nio.ByteBuffer;

/** The frame that is being written, as a command sees it. Bodies are copied at once. */
public interface FrameBuilder {
    /** The wall-clock time that dispatch will see on these entries. */
    long appendTimeMs();

    /** Where in the log the body of the next entry will lie. */
    long nextBodyPosition();

    /** Says that the command is about to change state before it adds the entry that records the change. */
    void beginChanges();

    /** Adds an entry whose body is the buffer's remaining bytes. */
    void add(EntryKind kind, int topic, int partition, ByteBuffer body);

    /** Adds a {@link EntryKind#BATCH}, and sets the copy's base offset and leader epoch. */
    void addBatch(int topic, int partition, ByteBuffer batch, long baseOffset);

    /** Holds back this frame's commit until it is on disk. */
    void requireFlush();
}
