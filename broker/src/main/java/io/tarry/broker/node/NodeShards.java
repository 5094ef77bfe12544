package io.tarry.broker.node;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The shards of one node, each behind its {@link ShardHandle}. Every shard has a copy of all the metadata, so any of them can check a request and
 * find the shard that it is for. Thread-safe.
 *
 * @param <S> the type through which callers use a shard
 */
public final class NodeShards<S> {
    private final NavigableMap<Integer, ShardHandle<S>> handles = new ConcurrentSkipListMap<>();
    private final ToLongFunction<S> metadataVersion;

    /** {@code metadataVersion} is negative for a shard that has no whole copy of the metadata yet. */
    public NodeShards(ToLongFunction<S> metadataVersion) {
        this.metadataVersion = metadataVersion;
    }

    public ShardHandle<S> handleOf(int shard) {
        return handles.computeIfAbsent(shard, first -> new ShardHandle<>());
    }

    /** See {@link ShardHandle#peek}. */
    public @Nullable S peek(int shard) {
        ShardHandle<S> handle = handles.get(shard);
        return handle == null ? null : handle.peek();
    }

    /** Returns null unless the shard is open on this node. Otherwise the caller must close the visit. */
    public ShardHandle<S>.@Nullable Visit enter(int shard) {
        ShardHandle<S> handle = handles.get(shard);
        return handle == null ? null : handle.enter();
    }

    /**
     * Enters the open shard that has the newest metadata, or returns null if none is open. The lowest number wins a tie, so on the leader of shard 0
     * it is always that shard.
     */
    public ShardHandle<S>.@Nullable Visit enterNewest() {
        while (true) {
            ShardHandle<S> newest = null;
            long newestVersion = Long.MIN_VALUE;
            // Shard 0 is read last, so that a change which is being copied just now cannot make another shard seem
            // ahead of it.
            for (ShardHandle<S> handle : handles.descendingMap().values()) {
                S shard = handle.peek();
                long version = shard == null ? -1 : metadataVersion.applyAsLong(shard);
                if (version >= 0 && version >= newestVersion) {
                    newest = handle;
                    newestVersion = version;
                }
            }
            ShardHandle<S>.Visit visit = newest == null ? null : newest.enter();
            if (newest == null || visit != null) {
                return visit;
            }
        }
    }

    /** Calls a function on each open shard in order of number, while it is entered. */
    public <T> List<T> mapOpen(Function<? super S, T> read) {
        var results = new ArrayList<T>();
        for (ShardHandle<S> handle : handles.values()) {
            try (var visit = handle.enter()) {
                if (visit != null) {
                    results.add(read.apply(visit.shard()));
                }
            }
        }
        return results;
    }

    /** Returns a stage to wait for if no shard is open, but one is expected to be soon. Otherwise it returns null. */
    public @Nullable CompletionStage<?> reopening() {
        CompletionStage<?> awaited = null;
        for (ShardHandle<S> handle : handles.values()) {
            if (handle.peek() != null) {
                return null;
            }
            awaited = awaited == null ? handle.reopening() : awaited;
        }
        return awaited;
    }
}
