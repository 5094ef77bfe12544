package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.backup.BackupManifest;
import io.tarry.server.backup.BackupWriter;
import io.tarry.server.show.Terminal;
import io.tarry.store.codec.Checksum;
import io.tarry.store.folder.DataFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads the files of a backup through the HTTP API, at a limited rate, and reports its progress. */
final class BackupDownload implements BackupWriter.Source {
    private static final long PROGRESS_NS = TimeUnit.SECONDS.toNanos(2);

    /** The broker ends a session that has been idle for two minutes. */
    private static final long RENEW_NS = TimeUnit.SECONDS.toNanos(20);

    private final ApiClient api;
    private final BackupWriter writer;
    private final long bytesPerSecond;
    private final Consumer<String> progress;

    /** The session of each shard, and the one whose file is being read. */
    private List<String> sessions = List.of();

    private String session = "";
    private long renewedAtNs;
    private long totalBytes;

    /** The share of {@link #totalBytes} of the files before the current one. */
    private long finishedBytes;

    private long copiedBytes;
    private long copiedSegments;
    private long nextPieceNs = System.nanoTime();
    private long lastProgressNs = System.nanoTime();

    /** A rate of 0 means no limit. */
    BackupDownload(ApiClient api, BackupWriter writer, long bytesPerSecond, Consumer<String> progress) {
        this.api = api;
        this.writer = writer;
        this.bytesPerSecond = bytesPerSecond;
        this.progress = progress;
    }

    /** Makes one attempt, at the log as it is now. The files that it finishes are kept for the next. */
    BackupManifest run() throws IOException {
        JsonNode listing = api.call("POST", "/api/backup/open", Map.of(), null);
        session = listing.path("session").asText();
        sessions = Stream.concat(
                        Stream.of(session),
                        listing.path("files")
                                .valueStream()
                                .map(file -> file.path("session").asText(session)))
                .distinct()
                .toList();
        renewedAtNs = System.nanoTime();
        try {
            writer.begin(listing.path("clusterId").asText());
            return writer.finish(listing.path("time").asLong(), copyAll(listing.path("files")));
        } finally {
            sessions.forEach(this::close);
        }
    }

    private List<BackupManifest.StoredFile> copyAll(JsonNode listed) throws IOException {
        totalBytes = listed.valueStream()
                .mapToLong(file -> file.path("maxContentBytes").asLong())
                .sum();
        finishedBytes = 0;
        var files = new ArrayList<BackupManifest.StoredFile>();
        for (JsonNode file : listed) {
            String name = file.path("name").asText();
            if (!BackupManifest.isFileName(name)) {
                throw new CommandFailure(
                        "The broker has a kind of file that this version does not know. Use the broker's own version of tarry.");
            }
            session = file.path("session").asText(sessions.get(0));
            long copiedBefore = copiedBytes;
            files.add(writer.copy(name, file.path("size").asInt(), this));
            finishedBytes += file.path("maxContentBytes").asLong();
            copiedSegments += copiedBytes > copiedBefore
                            && BackupManifest.nameInShard(name).startsWith(DataFolder.COMMIT_LOG)
                    ? 1
                    : 0;
        }
        return files;
    }

    private void close(String ended) {
        try {
            var unused = api.call("POST", "/api/backup/close", Map.of("session", ended), null);
        } catch (CommandFailure.Retriable lost) {
            // The session has ended already, or the broker will end it once it has been idle. The backup does not
            // depend on that.
        }
    }

    @Override
    public int select(String name, int keptBytes, int tailChecksum) {
        renewOtherSessions();
        return select(session, BackupManifest.nameInShard(name), keptBytes, tailChecksum);
    }

    /** Keeps the sessions of the shards that are still to be read from ending as idle. */
    private void renewOtherSessions() {
        if (System.nanoTime() - renewedAtNs > RENEW_NS) {
            renewedAtNs = System.nanoTime();
            sessions.subList(sessions.indexOf(session) + 1, sessions.size())
                    .forEach(waiting -> select(waiting, DataFolder.IDENTITY_FILE, 0, 0));
        }
    }

    private int select(String inSession, String name, int keptBytes, int tailChecksum) {
        return api.call(
                        "POST",
                        "/api/backup/select",
                        Map.of("session", inSession, "file", name, "kept", keptBytes, "checksum", tailChecksum),
                        null)
                .path("at")
                .asInt();
    }

    @Override
    public ByteBuffer read(int at) {
        renewOtherSessions();
        for (long waitNs; (waitNs = nextPieceNs - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(waitNs);
        }
        long startNs = System.nanoTime();
        ByteBuffer piece = Checksum.unseal(
                ByteBuffer.wrap(api.postForBytes("/api/backup/read", Map.of("session", session, "at", at))));
        if (piece == null || piece.limit() < Integer.BYTES || piece.getInt() != at) {
            throw new CommandFailure.Retriable("A piece of the backup was cut off or damaged on its way.", null);
        }
        piece = piece.slice();
        copiedBytes += piece.remaining();
        nextPieceNs =
                startNs + (bytesPerSecond == 0 ? 0 : TimeUnit.SECONDS.toNanos(piece.remaining()) / bytesPerSecond);
        if (startNs - lastProgressNs > PROGRESS_NS) {
            lastProgressNs = startNs;
            progress.accept("%d%% done, %s copied."
                    .formatted(100 * (finishedBytes + at) / totalBytes, Terminal.megabytes(copiedBytes)));
        }
        return piece;
    }

    long copiedBytes() {
        return copiedBytes;
    }

    /** Counts the files of the log that have been finished with new bytes. */
    long copiedSegments() {
        return copiedSegments;
    }
}
