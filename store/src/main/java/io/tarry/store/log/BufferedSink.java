package io.tarry.store.log;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.format.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The sink for {@link AppendMode#WRITE}: it builds each frame in a direct buffer, and writes it to the segment's file.
 */
final class BufferedSink implements FrameSink {
    /**
     * The size of the buffer: enough for a full frame plus a batch of the default maximum size. A larger frame is built
     * in the mapping.
     */
    private static final int DIRECT_BUFFER_BYTES = 7 << 18;

    private static final int ZERO_BYTES = 256 * 1024;

    private final Disk disk;
    private final MappedFileQueue segments;
    private @Nullable ByteBuffer directBuffer;
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private long framePosition;
    /**
     * For a frame that is built in the mapping, how many of its bytes have disk blocks. It is 0 for an ordinary frame.
     */
    private int backedBytes;

    private @Nullable DiskFile openFile;
    private @Nullable MappedFile openSegment;

    BufferedSink(Disk disk, MappedFileQueue segments) {
        this.disk = disk;
        this.segments = segments;
    }

    @Override
    public ByteBuffer buffer(long position, int writtenBytes, int frameBytes) throws IOException {
        if (directBuffer == null) {
            directBuffer = ByteBuffer.allocateDirect(Math.min(DIRECT_BUFFER_BYTES, segments.fileBytes()));
        }
        if (writtenBytes == 0) {
            framePosition = position;
            buffer = directBuffer;
            backedBytes = 0;
        }
        if (backedBytes > 0 || frameBytes + Frame.PADDING_BYTES > buffer.capacity()) {
            buildInPlace(writtenBytes, frameBytes + Frame.PADDING_BYTES);
        }
        return buffer;
    }

    /**
     * Builds the frame in the mapping, because the frame that ends a transaction can be larger than the heap. It writes
     * zeros to the file first, so that a full disk causes an exception rather than SIGBUS.
     */
    private void buildInPlace(int writtenBytes, int neededBytes) throws IOException {
        for (int at = backedBytes; at < neededBytes; at += ZERO_BYTES) {
            write(framePosition + at, ByteBuffer.allocate(Math.min(ZERO_BYTES, neededBytes - at)));
        }
        if (backedBytes == 0) {
            MappedFile segment = segments.fileAt(framePosition);
            buffer = segment.buffer()
                    .slice(segment.indexOf(framePosition), (int) (segment.endPosition() - framePosition))
                    .put(0, buffer, 0, writtenBytes);
        }
        backedBytes = Math.max(backedBytes, neededBytes);
    }

    /**
     * Writes the frame, followed by zeros where a padding mark would go. Writing that mark later then needs no new disk
     * block, and a reader that looks for the mark does not touch a hole.
     */
    @Override
    public void writeFrame(int frameBytes) throws IOException {
        if (backedBytes == 0) {
            buffer.putInt(frameBytes, 0).putLong(frameBytes + Integer.BYTES, 0);
            write(framePosition, buffer.slice(0, frameBytes + Frame.PADDING_BYTES));
        }
    }

    @Override
    public void writePadding(long position, ByteBuffer mark) throws IOException {
        write(position, mark);
    }

    void write(long position, ByteBuffer bytes) throws IOException {
        MappedFile segment = segments.fileAt(position);
        if (openFile == null || !segment.equals(openSegment)) {
            close();
            openFile = disk.open(segment.path());
            openSegment = segment;
        }
        openFile.write(bytes, segment.indexOf(position));
    }

    @Override
    public void close() throws IOException {
        DiskFile last = openFile;
        openFile = null;
        Utils.closeAll(last);
    }
}
