package io.tarry.server.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.protocol.api.support.Responses;
import io.tarry.replication.net.ClusterNetwork;
import io.tarry.replication.net.NodeLinks;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;

/**
 * Carries {@link ShardCall}s to other nodes and back, together with the errors of Kafka's protocol that they may end in. Thread-safe.
 *
 * <pre>
 * call    | shard (4) | code of the call (1) | is to be passed on (1) | length (4) | body |
 * answer  | 0 (2) | length (4) | body |   or   | error code (2) | message |
 * </pre>
 */
final class ShardCallTransport {
    private ShardCallTransport() {}

    /** {@code passesOn} asks the node to send the call to the shard's leader, instead of answering it itself. */
    static CompletableFuture<ByteBuffer> send(
            NodeLinks links, int nodeId, boolean passesOn, int shard, ShardCall call, ByteBuffer body, long timeoutMs) {
        ByteBuffer message = new Encoder(body.remaining() + 16)
                .putInt(shard)
                .putByte(call.code())
                .putByte(passesOn ? 1 : 0)
                .putBytes(body)
                .toBuffer();
        return links.call(
                        nodeId,
                        call.mayBeLarge() ? ClusterNetwork.Lane.LOG : ClusterNetwork.Lane.CONTROL,
                        message,
                        timeoutMs)
                .handle((answer, failure) -> {
                    if (failure != null) {
                        throw new TimeoutException(
                                "Shard %d has not answered through node %d: %s. It may still act on the request."
                                        .formatted(
                                                shard,
                                                nodeId,
                                                Errors.maybeUnwrapException(failure)
                                                        .getMessage()));
                    }
                    var in = new Decoder(answer);
                    Errors error = Errors.forCode(in.getShort());
                    if (error != Errors.NONE) {
                        throw error.exception(in.getString());
                    }
                    return in.getBytes();
                });
    }

    static CompletableFuture<ByteBuffer> answer(ByteBuffer message, LocalCalls shards, LocalCalls leaders) {
        var in = new Decoder(message);
        return completedFuture(in)
                .thenCompose(same -> {
                    int shard = in.getInt();
                    ShardCall call = ShardCall.of(in.getByte());
                    return (in.getByte() != 0 ? leaders : shards).answer(shard, call, in.getBytes());
                })
                .handle((answer, failure) -> {
                    ApiError error = Responses.errorOf(failure);
                    Encoder out = new Encoder().putShort(error.error().code());
                    return (failure == null ? out.putBytes(answer) : out.putString(error.messageWithFallback()))
                            .toBuffer();
                });
    }
}
