package io.tarry.store.log;

import static java.util.Objects.requireNonNull;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** See {@link AppendMode#WRITE}. */
final class BufferedSink implements FrameSink {
    /** Has room for a full frame and a largest batch of the default size. A larger frame gets a buffer of its own. */
    private static final int USUAL_BYTES = 3 << 19;

    private final Disk disk;
    private final MappedFileQueue segments;
    private @Nullable ByteBuffer usual;
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private long framePosition;
    private @Nullable DiskFile openFile;
    private @Nullable MappedFile openSegment;

    BufferedSink(Disk disk, MappedFileQueue segments) {
        this.disk = disk;
        this.segments = segments;
    }

    @Override
    public ByteBuffer buffer(long position, int writtenBytes, int frameBytes) {
        if (usual == null) {
            usual = ByteBuffer.allocateDirect(Math.min(USUAL_BYTES, segments.fileBytes()));
        }
        if (writtenBytes == 0) {
            framePosition = position;
            buffer = usual;
        }
        if (frameBytes + Frame.PADDING_BYTES > buffer.capacity()) {
            buffer = ByteBuffer.allocate(frameBytes + Frame.PADDING_BYTES).put(0, buffer, 0, writtenBytes);
        }
        return buffer;
    }

    /** Zeros follow the frame, so that a padding mark there needs no new block, and a reader meets no hole. */
    @Override
    public void writeFrame(int frameBytes) throws IOException {
        buffer.putInt(frameBytes, 0).putLong(frameBytes + Integer.BYTES, 0);
        write(framePosition, buffer.slice(0, frameBytes + Frame.PADDING_BYTES));
        buffer = requireNonNull(usual);
    }

    @Override
    public void writePadding(long position, ByteBuffer mark) throws IOException {
        write(position, mark);
    }

    private void write(long position, ByteBuffer bytes) throws IOException {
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
