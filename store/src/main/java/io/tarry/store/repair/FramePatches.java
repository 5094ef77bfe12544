package io.tarry.store.repair;

import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import java.io.IOException;

/**
 * Overwrites damaged parts of segments during a repair. If a crash interrupts a patch, the next repair finds the damage
 * again.
 */
record FramePatches(Disk disk, MappedFileQueue segments) {
    private static final int FILLER_FRAME_BYTES = Frame.HEADER_BYTES + Frame.ENTRY_HEADER_BYTES;

    /** Turns the bytes from the position up to the mark into a single filler frame. */
    void fill(long position, LogMark end) throws IOException {
        int frameBytes = (int) (end.position() - position);
        var head = new Encoder()
                .putInt(frameBytes)
                .putInt(0)
                .putLong(end.term())
                .putLong(end.frameIndex())
                .putLong(0);
        if (frameBytes >= FILLER_FRAME_BYTES) {
            head.putInt(frameBytes - Frame.HEADER_BYTES)
                    .putByte(EntryKind.FILLER.code())
                    .putInt(0)
                    .putInt(0);
        }
        write(position, head);
        redoChecksum(position);
    }

    /**
     * Ends a segment at the position with a padding mark. If frames were lost, it first writes one filler frame to
     * replace them.
     */
    void endSegment(long position, LogMark end, boolean lostFrames) throws IOException {
        long paddingAt = position;
        if (lostFrames) {
            boolean roomy = end.position() - position >= FILLER_FRAME_BYTES + Frame.PADDING_BYTES;
            paddingAt += roomy ? FILLER_FRAME_BYTES : Frame.HEADER_BYTES;
            fill(position, new LogMark(paddingAt, end.frameIndex(), end.term()));
        }
        write(paddingAt, new Encoder().putInt(Frame.PADDING_MARK).putLong(end.frameIndex() + 1));
    }

    /** Turns one entry of an intact frame into filler. */
    void blank(long framePosition, long bodyPosition) throws IOException {
        write(
                bodyPosition - Frame.ENTRY_HEADER_BYTES + Frame.ENTRY_KIND_AT,
                new Encoder().putByte(EntryKind.FILLER.code()));
        redoChecksum(framePosition);
    }

    private void redoChecksum(long framePosition) throws IOException {
        MappedFile segment = segments.fileAt(framePosition);
        int at = segment.indexOf(framePosition);
        int checksum = Frame.checksum(segment.buffer(), at, segment.buffer().getInt(at + Frame.LENGTH_AT));
        write(framePosition + Frame.CHECKSUM_AT, new Encoder().putInt(checksum));
    }

    private void write(long position, Encoder bytes) throws IOException {
        MappedFile segment = segments.fileAt(position);
        try (DiskFile file = disk.open(segment.path())) {
            file.write(bytes.toBuffer(), segment.indexOf(position));
            file.sync();
        }
    }
}
