package io.tarry.store.dispatch;

import io.tarry.store.folder.SectionFileWriter;
import io.tarry.store.log.format.LogMark;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The state and the indexes as of one frame, on their way to the disk.
 *
 * @param captures each index's part, by its name. An index with a thread of its own completes its part later.
 * @param durable completes when all of it has been written
 */
public record CheckpointCapture(
        SectionFileWriter snapshot,
        Map<String, CompletableFuture<LogIndex.Capture>> captures,
        CompletableFuture<LogMark> durable) {}
