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

/** A segment as it was written. */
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

    /** The start of the file, up to a frame's end or to the end of its padding mark. The caller holds the file. */
    public ByteBuffer framesBefore(long position) {
        ByteBuffer bytes = file.buffer();
        if (position < endPosition()) {
            return bytes.slice(0, file.indexOf(position));
        }
        int at = 0;
        for (int length; (length = bytes.getInt(at + Frame.LENGTH_AT)) != Frame.PADDING_MARK; at += length) {
            if (length < Frame.HEADER_BYTES || length > bytes.capacity() - Frame.PADDING_BYTES - at) {
                return bytes; // Whoever reads the copy reports the damage.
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
