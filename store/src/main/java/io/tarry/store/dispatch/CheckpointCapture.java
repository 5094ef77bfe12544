package io.tarry.store.dispatch;

import io.tarry.store.folder.SectionFileWriter;
import io.tarry.store.log.format.LogMark;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The snapshot and the index captures for one checkpoint, all taken at the end of the same frame and not yet written to
 * disk.
 *
 * @param captures each index's capture, by the index's name. An index with its own thread completes its future later.
 * @param durable completes when the snapshot and the checkpoint have been written
 */
public record CheckpointCapture(
        SectionFileWriter snapshot,
        Map<String, CompletableFuture<LogIndex.Capture>> captures,
        CompletableFuture<LogMark> durable) {}
