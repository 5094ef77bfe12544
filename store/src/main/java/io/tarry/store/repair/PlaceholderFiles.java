package io.tarry.store.repair;

import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.log.format.EntrySamples;
import io.tarry.store.log.packed.PackedFile;
import io.tarry.store.log.packed.PackedName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/**
 * Creates placeholders for log files that are missing or cannot be opened. A placeholder reads as damaged. That lets
 * the rest of the log be examined before anything is dropped, and the operator can still replace the placeholder from a
 * backup.
 */
public final class PlaceholderFiles {
    private PlaceholderFiles() {}

    /** Creates the placeholder for a file. An existing packed file is kept, with {@code .damaged} added to its name. */
    public static void put(Disk disk, Path file, int segmentBytes) throws IOException {
        if (!PackedName.isPacked(file)) {
            try (DiskFile segment = disk.open(file)) {
                segment.resize(segmentBytes);
            }
            return;
        }
        String name = String.valueOf(file.getFileName());
        if (disk.exists(file)) {
            disk.rename(file, file.resolveSibling(name + ".damaged"));
        }
        boolean hasKeyedPart =
                name.endsWith(".plain") && disk.exists(file.resolveSibling(name.replace(".plain", ".keyed")));
        ByteBuffer footer =
                PackedFile.footer(hasKeyedPart, new EntrySamples(), List.of(new PackedFile.Window(0, 0, 1)));
        disk.replace(
                file,
                new Encoder()
                        .putRaw(new byte[PackedFile.LOCATOR_BYTES])
                        .putRaw(footer, 0, footer.limit())
                        .toBuffer());
    }
}
