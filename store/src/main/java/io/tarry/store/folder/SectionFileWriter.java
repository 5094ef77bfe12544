package io.tarry.store.folder;

import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.LogMark;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Builds the content of a {@link SectionFile} in a list of buffers, so that a large snapshot is never copied on the
 * heap.
 */
public final class SectionFileWriter {
    private final LogMark mark;
    private final Encoder out = Encoder.inPieces();
    private @Nullable List<ByteBuffer> sealed;

    public SectionFileWriter(LogMark mark) {
        this.mark = mark;
        out.putLong(mark.position()).putLong(mark.frameIndex()).putLong(mark.term());
    }

    public LogMark mark() {
        return mark;
    }

    public void add(String name, Consumer<Encoder> content) {
        out.putString(name).putInt(0);
        ByteBuffer length = out.backing().slice(out.size() - Integer.BYTES, Integer.BYTES);
        long startBytes = out.totalBytes();
        content.accept(out);
        length.putInt(0, Math.toIntExact(out.totalBytes() - startBytes));
    }

    /** Appends the checksum, if this is the first call, and returns the file's content. */
    public List<ByteBuffer> seal() {
        if (sealed == null) {
            var crc = new CRC32C();
            out.pieces().forEach(piece -> crc.update(piece.duplicate()));
            sealed = out.putInt((int) crc.getValue()).pieces();
        }
        return sealed;
    }

    public long bytes() {
        return out.totalBytes();
    }

    /** Like {@link #seal}, but copies the content into one buffer. */
    public ByteBuffer sealIntoOne() {
        List<ByteBuffer> pieces = seal();
        ByteBuffer whole = ByteBuffer.allocate(Math.toIntExact(bytes()));
        pieces.forEach(piece -> whole.put(piece.duplicate()));
        return whole.flip();
    }
}
