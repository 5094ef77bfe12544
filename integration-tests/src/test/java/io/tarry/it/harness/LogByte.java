package io.tarry.it.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tarry.store.folder.DataFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** One byte in a file of a node's log, which a test damages. The log's files must be small enough to read whole. */
public record LogByte(Path file, int at, byte original) {
    /** Finds the start of some text, in the newest file of the log that has it. */
    public static Optional<LogByte> find(Tarry node, String text) {
        return find(node, 0, text);
    }

    public static Optional<LogByte> find(Tarry node, int shard, String text) {
        try (Stream<Path> listing =
                Files.list(DataFolder.ofShard(node.dataFolder(), shard).resolve("commitlog"))) {
            for (Path file : listing.sorted(Comparator.reverseOrder()).toList()) {
                byte[] content = Files.readAllBytes(file);
                int at = new String(content, ISO_8859_1).indexOf(text);
                if (at >= 0) {
                    return Optional.of(new LogByte(file, at, content[at]));
                }
            }
            return Optional.empty();
        } catch (NoSuchFileException justCleaned) {
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Flips one bit. It returns false if cleaning has deleted the file. */
    public boolean flip() {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            return channel.write(ByteBuffer.wrap(new byte[] {(byte) (original ^ 1)}), at) == 1;
        } catch (NoSuchFileException justCleaned) {
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns false once the byte has been repaired, or its file is gone. */
    public boolean isDamaged() throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer one = ByteBuffer.allocate(1);
            return channel.read(one, at) == 1 && one.get(0) == (original ^ 1);
        } catch (NoSuchFileException replaced) {
            return false;
        }
    }
}
