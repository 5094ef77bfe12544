package io.tarry.store.log.format;

import io.tarry.store.codec.Decoder;
import java.nio.ByteBuffer;

/**
 * A view of one committed entry. The same object is reused for the next entry, so keep neither the view nor its
 * buffers.
 */
public interface Entry {
    EntryKind kind();

    /** The number of the topic that the entry is about, if its kind has one. */
    int topic();

    int partition();

    /**
     * The index of the entry's frame. Together with {@link #ordinal} it forms the arrival number, which orders all
     * entries and never changes.
     */
    long frameIndex();

    /** How many entries come before this one in its frame. */
    int ordinal();

    long term();

    long appendTimeMs();

    /** The position of the body in the log. */
    long bodyPosition();

    int bodyBytes();

    /** A shared buffer in which the body starts at index {@link #bodyAt}. */
    ByteBuffer buffer();

    int bodyAt();

    default Decoder body() {
        return new Decoder(buffer().slice(bodyAt(), bodyBytes()));
    }
}
