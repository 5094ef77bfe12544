package io.tarry.broker.testing;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.testing.SimulatedDisk;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** Finds text in a simulated disk's files and damages it, so that tests need not know the byte layout. */
public final class DiskDamage {
    private DiskDamage() {}

    /** Flips a bit at the only place in the log that contains the text, and returns that file. */
    public static Path flipBitIn(SimulatedDisk disk, String text) {
        List<Path> holders = disk.filesUnder(DATA.resolve("commitlog")).stream()
                .filter(file -> indexOf(disk, file, text) >= 0)
                .toList();
        assertThat(holders).as("segments that hold '%s'", text).hasSize(1);
        disk.flipBit(holders.get(0), indexOf(disk, holders.get(0), text), 0);
        return holders.get(0);
    }

    /** How many bytes of the file come before its trailing zeros. */
    public static int writtenBytes(SimulatedDisk disk, Path file) {
        byte[] content = disk.contentOf(file);
        int end = content.length;
        while (end > 0 && content[end - 1] == 0) {
            end--;
        }
        return end;
    }

    /** The index of the text's first occurrence in the file, or -1. */
    public static int indexOf(SimulatedDisk disk, Path file, String text) {
        return new String(disk.contentOf(file), StandardCharsets.ISO_8859_1).indexOf(text);
    }
}
