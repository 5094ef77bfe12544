package io.tarry.store.log.format;

/**
 * A point in the log between two frames.
 *
 * @param position where the next frame, or the padding before it, starts
 * @param frameIndex the index of the preceding frame
 * @param term the term of the preceding frame
 */
public record LogMark(long position, long frameIndex, long term) {
    public static final LogMark START = new LogMark(0, 0, 0);
}
