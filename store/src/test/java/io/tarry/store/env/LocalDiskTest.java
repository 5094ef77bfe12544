package io.tarry.store.env;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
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
}
