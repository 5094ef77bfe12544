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
 * Stands in for files of the log that are missing or cannot be opened. A placeholder reads as damaged, so that the rest
 * of the log can be examined before anything is given up, and a copy from a backup can still take its place.
 */
public final class PlaceholderFiles {
    private PlaceholderFiles() {}

    /** A packed file that is there is kept, with {@code .damaged} added to its name. */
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
