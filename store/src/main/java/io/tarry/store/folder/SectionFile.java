package io.tarry.store.folder;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.env.Disk;
import io.tarry.store.log.format.LogMark;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The content of a snapshot or checkpoint file: a {@link LogMark}, and named sections of bytes that were saved at that
 * mark. A snapshot has one section for each state machine, and a checkpoint has one for each index.
 *
 * <pre>
 * | position | frameIndex | term | { nameLength | name | length | bytes } ... | checksum |
 * </pre>
 */
public record SectionFile(LogMark mark, Map<String, ByteBuffer> byName) {
    public static final SectionFile NONE = new SectionFile(LogMark.START, Map.of());

    private static final Logger LOG = LoggerFactory.getLogger(SectionFile.class);

    /** Returns {@link #NONE} if the file is missing or damaged. */
    public static SectionFile read(Disk disk, Path file) throws IOException {
        if (!disk.exists(file)) {
            return NONE;
        }
        ByteBuffer content = Checksum.unseal(disk.readAll(file));
        if (content == null) {
            LOG.warn("{} is damaged. Its content is being recovered from the other files.", file);
            return NONE;
        }
        var in = new Decoder(content);
        var mark = new LogMark(in.getLong(), in.getLong(), in.getLong());
        var byName = new HashMap<String, ByteBuffer>();
        while (in.hasMore()) {
            byName.put(in.getString(), in.getBytes());
        }
        return new SectionFile(mark, byName);
    }
}
