package io.tarry.store;

import io.tarry.store.log.LogMark;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The state and the indexes as of one frame, on their way to the disk.
 *
 * @param images each index's part, by its name. An index with a thread of its own completes its part later.
 * @param durable completes when all of it has been written
 */
record CheckpointCapture(
        SectionsWriter snapshot,
        Map<String, CompletableFuture<LogIndex.Image>> images,
        CompletableFuture<LogMark> durable) {}
