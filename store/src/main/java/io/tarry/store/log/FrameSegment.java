package io.tarry.store.log;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntrySamples;
import io.tarry.store.log.format.EntryScan;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.StoredEntry;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An ordinary segment, which still has its frames as they were appended. Compare
 * {@link io.tarry.store.log.packed.PackedSegment}.
 */
public record FrameSegment(MappedFileQueue segments, MappedFile file) implements LogSegment {
    @Override
    public long startPosition() {
        return file.startPosition();
    }

    @Override
    public long endPosition() {
        return file.endPosition();
    }

    @Override
    public Path path() {
        return file.path();
    }

    @Override
    public List<MappedFile> files() {
        return List.of(file);
    }

    /**
     * Returns the file's bytes before a position, which must be the end of a frame. If the position is beyond this
     * segment, the result ends after the padding mark. The caller must keep the file mapped.
     */
    public ByteBuffer framesBefore(long position) {
        ByteBuffer bytes = file.buffer();
        if (position < endPosition()) {
            return bytes.slice(0, file.indexOf(position));
        }
        int at = 0;
        for (int length; (length = bytes.getInt(at + Frame.LENGTH_AT)) != Frame.PADDING_MARK; at += length) {
            if (length < Frame.HEADER_BYTES || length > bytes.capacity() - Frame.PADDING_BYTES - at) {
                // A length is damaged. Return the whole file, and let the reader of the copy report the damage.
                return bytes;
            }
        }
        return bytes.slice(0, at + Frame.PADDING_BYTES);
    }

    @Override
    public EntryScan scan() {
        var reader = LogReader.atSegment(segments, startPosition());
        return new EntryScan() {
            @Override
            public @Nullable StoredEntry next() throws DamagedFileException {
                while (!reader.nextEntry()) {
                    if (reader.afterPadding() == endPosition()) {
                        return null;
                    }
                    if (!reader.nextValidFrame()) {
                        throw damageAt(reader.position());
                    }
                }
                return StoredEntry.of(reader);
            }
        };
    }

    @Override
    public Entry peek(EntrySamples.Sample sample) {
        file.load(sample.position(), PEEK_BYTES);
        ByteBuffer body = file.buffer()
                .slice(file.indexOf(sample.position()), sample.header().bodyBytes());
        return new StoredEntry(sample.header(), sample.position(), body);
    }

    public DamagedFileException damageAt(long position) {
        return new DamagedFileException(
                path(), "is damaged at byte %d (log position %d)".formatted(file.indexOf(position), position));
    }
}
