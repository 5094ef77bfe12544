package io.tarry.broker.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteRefusal;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Passes each {@link ShardCall} that reaches one shard to the part that answers it. Only the shard's leader answers. Thread-safe. */
public final class ShardCallHandlers {
    private final LeaderState leadership;
    private final Map<ShardCall, Function<Decoder, CompletableFuture<Encoder>>> byCall = new ConcurrentHashMap<>();

    public ShardCallHandlers(LeaderState leadership) {
        this.leadership = leadership;
    }

    /** The handler may be called on an event loop, so it must not block. */
    public void register(ShardCall call, Function<Decoder, CompletableFuture<Encoder>> handler) {
        byCall.put(call, handler);
    }

    public CompletableFuture<ByteBuffer> answer(ShardCall call, ByteBuffer body) {
        Function<Decoder, CompletableFuture<Encoder>> handler = byCall.get(call);
        if (handler == null || !leadership.isLeading()) {
            return failedFuture(WriteErrors.refused(WriteRefusal.NOT_LEADER));
        }
        return completedFuture(new Decoder(body)).thenCompose(handler).thenApply(Encoder::toBuffer);
    }
}
