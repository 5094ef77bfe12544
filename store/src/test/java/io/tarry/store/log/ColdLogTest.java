package io.tarry.store.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import io.tarry.store.env.LocalDisk;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryHeader;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.EntrySamples;
import io.tarry.store.log.format.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Checks that an isolated read loads only its entry, and not the surrounding pages as a page fault would. */
@EnabledOnOs(OS.LINUX)
class ColdLogTest {
    private static final int SEGMENT_BYTES = 4 << 20;
    private static final int POSITION = (2 << 20) + 100;
    private static final int BODY_BYTES = 10_000;

    /** A position within Linux's smallest default read-ahead of the entry. */
    private static final int NEIGHBOUR = POSITION + 40_000;

    private CommitLog log;

    @BeforeEach
    void openWithNothingInMemory(@TempDir Path folder) throws IOException, InterruptedException {
        ByteBuffer bytes = ByteBuffer.allocate(SEGMENT_BYTES);
        Frame.putEntryHeader(
                bytes, POSITION - Frame.ENTRY_HEADER_BYTES, Frame.entryBytes(BODY_BYTES), EntryKind.BATCH, 1, 0);
        Path segment = Files.write(
                folder.resolve("0".repeat(20)), bytes.array(), StandardOpenOption.CREATE, StandardOpenOption.SYNC);
        new ProcessBuilder("dd", "if=" + segment, "iflag=nocache", "count=0")
                .start()
                .waitFor();
        log = new CommitLog(new LocalDisk(), folder, SEGMENT_BYTES, AppendMode.WRITE);
        log.load(0);
        assumeThat(log.isInMemory(POSITION))
                .as("This file system keeps all in memory")
                .isFalse();
    }

    @AfterEach
    void close() {
        log.close();
    }

    @Test
    void aPlainReadBringsItsNeighbours() throws IOException {
        readEntry();

        await().until(() -> log.isInMemory(NEIGHBOUR));
    }

    @Test
    void anEntryOfUnknownSizeIsLoadedWholeAndAlone() throws IOException {
        log.load(POSITION, 0);

        assertThat(log.isInMemory(POSITION + BODY_BYTES - 1)).isTrue();
        readEntry();
        assertThat(log.isInMemory(NEIGHBOUR)).isFalse();
    }

    @Test
    void aPrefetchedEntryIsLoadedWithoutItsNeighbours() throws IOException {
        log.beginLoading(POSITION, BODY_BYTES);

        await().until(() -> log.isInMemory(POSITION) && log.isInMemory(POSITION + BODY_BYTES - 1));
        readEntry();
        assertThat(log.isInMemory(NEIGHBOUR)).isFalse();
    }

    @Test
    void theCleanersSampleIsReadAlone() throws IOException {
        var header = new EntryHeader(EntryKind.BATCH, 1, 0, 1, 0, 1, 0, BODY_BYTES);

        Entry sample = log.segmentAt(POSITION).peek(new EntrySamples.Sample(POSITION, header));

        assertThat(sample.buffer().getLong(sample.bodyAt())).isZero();
        assertThat(log.isInMemory(NEIGHBOUR)).isFalse();
    }

    private void readEntry() throws IOException {
        try (var lease = new MappingLease()) {
            assertThat(log.read(POSITION, lease)).isEqualTo(ByteBuffer.allocate(BODY_BYTES));
        }
    }
}
