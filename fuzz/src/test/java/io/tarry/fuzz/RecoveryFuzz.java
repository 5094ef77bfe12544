package io.tarry.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.find.FoundRecord;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.SimulatedDisk;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.testing.TestBatch;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Fuzzes recovery. The first input byte chooses the workload, and whether the broker is killed or stopped. Each
 * following group of four bytes flips one bit in its files: one byte for the file, two for the position and one for the
 * bit. The next start must refuse to run, or report damage, or serve a prefix of what was written.
 */
public final class RecoveryFuzz {
    private static final int RECORDS = 12;

    private RecoveryFuzz() {}

    /** Loads the classes before the time limit on an input applies. */
    public static void fuzzerInitialize() {
        fuzzerTestOneInput(new byte[] {2});
    }

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length == 0) {
            return;
        }
        var written = new ArrayList<ByteBuffer>();
        try (var broker = new SimulatedBroker()) {
            for (int i = 0; i < RECORDS; i++) {
                String value = i + "x".repeat(i * (input[0] & 0x7c) * 8);
                written.add(UTF_8.encode(value));
                broker.produce(TestBatch.batch(
                                Message.message(value).withKey("k"),
                                Message.delayed("held", "1h").withHeader("x-delay-id", "id" + i % 5))
                        .encode());
                broker.machine.advance(Duration.ofMillis((input[0] & 2) * 50L));
            }
            if ((input[0] & 1) == 0) {
                broker.kill();
            } else {
                broker.close();
            }
            damage(broker.machine.disk(), ByteBuffer.wrap(input, 1, input.length - 1));

            broker.start();
            broker.machine.advance(Duration.ZERO);
            List<ByteBuffer> read =
                    broker.records().stream().map(FoundRecord::value).toList();
            assertThat(read).isEqualTo(written.subList(0, Math.min(read.size(), RECORDS)));
        } catch (StoreOpenException | DamagedFileException reported) {
            assertThat(input.length).as("length of an input that did damage").isGreaterThan(Integer.BYTES);
        }
    }

    private static void damage(SimulatedDisk disk, ByteBuffer flips) {
        List<Path> files = disk.filesUnder(SimulatedMachine.DATA).stream()
                .filter(file -> disk.contentOf(file).length > 0)
                .sorted()
                .toList();
        while (flips.remaining() >= Integer.BYTES) {
            Path file = files.get(Byte.toUnsignedInt(flips.get()) % files.size());
            disk.flipBit(file, Short.toUnsignedInt(flips.getShort()) % disk.contentOf(file).length, flips.get() & 7);
        }
    }
}
