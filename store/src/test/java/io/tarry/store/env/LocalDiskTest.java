package io.tarry.store.env;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalDiskTest {
    @TempDir
    Path folder;

    /**
     * On macOS, only forcing the file flushes the drive's cache. Flight Recorder can observe that call on any system.
     */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void syncOfAMappingAlsoForcesItsFileWhereThatIsNeeded(boolean needed) throws IOException {
        Path path = folder.resolve("segment");
        Path events = folder.resolve("events.jfr");
        try (DiskFile file = new LocalDisk(needed).open(path);
                var recording = new Recording()) {
            FileMapping mapping = file.map(4096);
            recording.enable("jdk.FileForce").withoutThreshold();
            recording.start();
            mapping.buffer().put(0, (byte) 1);
            mapping.sync(0, 1);
            recording.stop();
            recording.dump(events);
            mapping.unmap();
        }

        assertThat(RecordingFile.readAllEvents(events))
                .filteredOn(event -> path.toString().equals(event.getString("path")))
                .hasSize(needed ? 1 : 0);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void expectingWritesTakesBlocksAndChangesNeitherContentNorSize() throws Exception {
        var disk = new LocalDisk();
        Path path = folder.resolve("segment");
        try (DiskFile file = disk.open(path)) {
            file.resize(1 << 20);
            file.write(ByteBuffer.wrap(new byte[] {1, 2, 3}), 5000);
        }
        byte[] before = Files.readAllBytes(path);

        disk.expectWrites(path, 0, 2 << 20);

        assertThat(Files.readAllBytes(path)).isEqualTo(before);
        Process stat = new ProcessBuilder("stat", "--format=%b", path.toString()).start();
        assertThat(512 * Long.parseLong(stat.inputReader(UTF_8).readLine())).isGreaterThanOrEqualTo(2 << 20);
    }
}
