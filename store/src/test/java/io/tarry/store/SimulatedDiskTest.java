package io.tarry.store;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.store.env.DiskFile;
import io.tarry.store.env.FileMapping;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.SimulatedDisk;
import io.tarry.store.testing.SimulatedMachine;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Checks that the simulated disk loses data as a real one can. The crash tests would prove nothing otherwise. */
class SimulatedDiskTest {
    private static final Path FILE = DATA.resolve("file");
    private static final int PAGE_BYTES = 4096;

    private final SimulatedMachine machine = new SimulatedMachine(1);
    private final SimulatedDisk disk = machine.disk();

    @BeforeEach
    void createFileOfTwoPages() throws IOException {
        disk.createFolder(DATA);
        disk.replace(FILE, ByteBuffer.allocate(2 * PAGE_BYTES));
    }

    @Test
    void killKeepsThePageCacheAndAPowerCutDoesNot() throws IOException {
        map().buffer().put(0, (byte) 1);

        machine.kill(() -> {});
        assertThat(disk.contentOf(FILE)).startsWith(1);

        machine.cutPower(0);
        assertThat(disk.contentOf(FILE)).startsWith(0);
    }

    @Test
    void syncOfARangeSavesThatRangeAlone() throws IOException {
        FileMapping mapping = map();
        mapping.buffer().put(0, (byte) 1).put(PAGE_BYTES, (byte) 2);
        mapping.sync(PAGE_BYTES, 1);

        machine.cutPower(0);

        assertThat(disk.contentOf(FILE)).startsWith(0).containsOnlyOnce(2);
    }

    @Test
    void powerCutsKeepEverySubsetOfSectors() throws IOException {
        var outcomes = new HashSet<List<Byte>>();
        for (int i = 0; i < 200; i++) {
            disk.replace(FILE, ByteBuffer.allocate(2 * PAGE_BYTES));
            map().buffer().put(0, (byte) 1).put(512, (byte) 1).put(PAGE_BYTES, (byte) 1);
            machine.cutPower();
            byte[] left = disk.contentOf(FILE);
            outcomes.add(List.of(left[0], left[512], left[PAGE_BYTES]));
        }

        assertThat(outcomes).hasSize(8);
    }

    @Test
    void namesLastOnlyOnceTheirFolderIsSynced() throws IOException {
        disk.rename(FILE, DATA.resolve("renamed"));
        disk.open(DATA.resolve("created")).sync();

        machine.cutPower(0);

        assertThat(disk.list(DATA)).containsExactly(FILE);
    }

    @Test
    void secondSyncReportsSuccessForThePagesThatTheFirstLost() throws IOException {
        var ones = new byte[64 * PAGE_BYTES];
        Arrays.fill(ones, (byte) 1);
        DiskFile file = disk.open(FILE);
        file.write(ByteBuffer.wrap(ones), 0);
        disk.failNextSync(FILE::equals);

        assertThatThrownBy(file::sync).isInstanceOf(SyncFailedException.class);
        file.sync();
        assertThat(disk.contentOf(FILE)).isEqualTo(ones);

        machine.cutPower(1);
        assertThat(disk.contentOf(FILE)).contains(0);
    }

    @Test
    void deletedFileTakesSpaceUntilItIsUnmapped() throws IOException {
        FileMapping mapping = map();
        disk.leaveFree(0);
        disk.delete(FILE);
        DiskFile other = disk.open(DATA.resolve("other"));

        assertThatThrownBy(() -> other.write(ByteBuffer.allocate(1), 0)).hasMessage("No space left on device");

        mapping.unmap();
        assertThat(disk.usableBytes(DATA)).isEqualTo(2 * PAGE_BYTES);
    }

    @Test
    void nothingChangesAfterACrashUntilTheNextProcess() throws IOException {
        disk.crashAfter(1);
        disk.open(DATA.resolve("first")).close();

        assertThatThrownBy(() -> disk.open(DATA.resolve("second"))).isInstanceOf(Crash.class);
        assertThatThrownBy(() -> disk.delete(FILE)).isInstanceOf(Crash.class);

        machine.kill(() -> {});
        assertThat(disk.list(DATA)).containsExactly(FILE, DATA.resolve("first"));
    }

    @Test
    void useAfterUnmapIsDetected() throws IOException {
        FileMapping mapping = map();
        ByteBuffer slice = mapping.buffer().slice(0, 8);

        mapping.unmap();

        assertThatThrownBy(() -> mapping.buffer().get(0)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(slice.getLong(0)).isNotZero();
    }

    @Test
    void writeThroughAMappingToAHoleIsDetected() throws IOException {
        FileMapping mapping = disk.open(FILE).map(3 * PAGE_BYTES);
        mapping.buffer().put(2 * PAGE_BYTES, (byte) 1);

        assertThatThrownBy(() -> mapping.sync(0, 3 * PAGE_BYTES)).hasMessageContaining("SIGBUS");
    }

    private FileMapping map() throws IOException {
        try (DiskFile file = disk.open(FILE)) {
            return file.map(2 * PAGE_BYTES);
        }
    }
}
