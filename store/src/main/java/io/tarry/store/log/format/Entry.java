package io.tarry.store.log.format;

import io.tarry.store.codec.Decoder;
import java.nio.ByteBuffer;

/** A view of one committed entry. The view moves on, so keep neither it nor its buffers. */
public interface Entry {
    EntryKind kind();

    /** The number of the topic that the entry is about, if its kind has one. */
    int topic();

    int partition();

    /** With {@link #ordinal}, the arrival number, which orders all entries and never changes. */
    long frameIndex();

    /** How many entries come before this one in its frame. */
    int ordinal();

    long term();

    long appendTimeMs();

    /** The position of the body in the log. */
    long bodyPosition();

    int bodyBytes();

    /** A shared buffer that has the body at {@link #bodyAt}. */
    ByteBuffer buffer();

    int bodyAt();

    default Decoder body() {
        return new Decoder(buffer().slice(bodyAt(), bodyBytes()));
    }
}
