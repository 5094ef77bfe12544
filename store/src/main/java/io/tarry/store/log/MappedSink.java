package io.tarry.store.log;

import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import java.nio.ByteBuffer;

/**
 * The sink for {@link AppendMode#MMAP}: it builds frames directly in the mapped segment. The allocator has already
 * given the pages disk blocks, so nothing here can fail.
 */
final class MappedSink implements FrameSink {
    private final MappedFileQueue segments;
    private ByteBuffer rest = ByteBuffer.allocate(0);

    MappedSink(MappedFileQueue segments) {
        this.segments = segments;
    }

    @Override
    public ByteBuffer buffer(long framePosition, int writtenBytes, int frameBytes) {
        if (writtenBytes == 0) {
            MappedFile segment = segments.fileAt(framePosition);
            rest = segment.buffer()
                    .slice(segment.indexOf(framePosition), (int) (segment.endPosition() - framePosition));
        }
        return rest;
    }

    @Override
    public void writeFrame(int frameBytes) {}

    @Override
    public void writePadding(long position, ByteBuffer mark) {
        MappedFile segment = segments.fileAt(position);
        segment.buffer().put(segment.indexOf(position), mark, 0, mark.limit());
    }

    @Override
    public void close() {}
}
