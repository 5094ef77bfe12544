package io.tarry.store.log.format;

import java.nio.ByteBuffer;

/** The interface through which a command adds entries to the open frame. Each body is copied when it is added. */
public interface FrameBuilder {
    /** The frame's wall-clock time, which {@link Entry#appendTimeMs} will return for these entries. */
    long appendTimeMs();

    /** The log position that the body of the next entry will have. */
    long nextBodyPosition();

    /**
     * Declares that the command is about to change state before it adds the entry that records the change. From then
     * on, an exception from the command stops the broker.
     */
    void beginChanges();

    /** Adds an entry whose body is the buffer's remaining bytes. */
    void add(EntryKind kind, int topic, int partition, ByteBuffer body);

    /** Adds a {@link EntryKind#BATCH}, and sets the copy's base offset and leader epoch. */
    void addBatch(int topic, int partition, ByteBuffer batch, long baseOffset);

    /** Makes this frame commit only once it is on disk. */
    void requireFlush();
}
