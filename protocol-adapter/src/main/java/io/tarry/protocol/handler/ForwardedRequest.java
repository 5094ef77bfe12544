package io.tarry.protocol.handler;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.utils.Utils;

/**
 * A request that is detached from its connection, so that it can be sent to another node. It must not be used for an
 * API that waits, or whose response contains slices of the log.
 *
 * <pre>
 * | apiKey (2) | version (2) | clientId | software | listener | user | address | port (4) | body |
 * </pre>
 *
 * Each field that is shown without a size has a four-byte length prefix.
 */
public record ForwardedRequest<Q extends ApiMessage>(
        Q body,
        short version,
        String clientId,
        String clientSoftwareName,
        String listenerName,
        KafkaPrincipal principal,
        InetSocketAddress remoteAddress,
        ScheduledExecutorService eventLoop)
        implements Request<Q> {

    public static <Q extends ApiMessage> ForwardedRequest<Q> of(Request<Q> request) {
        return new ForwardedRequest<>(
                request.body(),
                request.version(),
                request.clientId(),
                request.clientSoftwareName(),
                request.listenerName(),
                request.principal(),
                request.remoteAddress(),
                request.eventLoop());
    }

    public ByteBuffer encode() {
        return new Encoder()
                .putShort(body.apiKey())
                .putShort(version)
                .putString(clientId)
                .putString(clientSoftwareName)
                .putString(listenerName)
                .putString(principal.getName())
                .putBytes(ByteBuffer.wrap(remoteAddress.getAddress().getAddress()))
                .putInt(remoteAddress.getPort())
                .putBytes(MessageUtil.toByteBufferAccessor(body, version).buffer())
                .toBuffer();
    }

    /** Decodes the other node's response. */
    public ApiMessage decodeAnswer(ByteBuffer bytes) {
        ApiMessage answer = ApiKeys.forId(body.apiKey()).messageType.newResponse();
        answer.read(new ByteBufferAccessor(bytes), version);
        return answer;
    }

    /**
     * Handles a request that another node has {@linkplain #encode encoded}, and completes with the encoded response. No
     * decoding limits apply, because that node has already checked them.
     */
    public static CompletableFuture<ByteBuffer> answer(
            ByteBuffer encoded, ApiRegistry apis, ScheduledExecutorService loop) {
        var in = new Decoder(encoded);
        ApiRegistry.Api api =
                requireNonNull(apis.find(in.getShort()), "The leader does not serve this API. Upgrade it.");
        short version = in.getShort();
        ApiMessage body = api.key().messageType.newRequest();
        var request = new ForwardedRequest<>(
                body,
                version,
                in.getString(),
                in.getString(),
                in.getString(),
                new KafkaPrincipal(KafkaPrincipal.USER_TYPE, in.getString()),
                addressOf(in),
                loop);
        body.read(new ByteBufferAccessor(in.getBytes()), version);
        @SuppressWarnings("unchecked") // The body has the request class of the handler's API.
        var handler = (ApiHandler<ApiMessage>) api.handler();
        return CompletableFuture.completedFuture(request)
                .<ApiMessage>thenCompose(each -> handler.handle(each).thenApply(answer -> answer))
                .exceptionally(failure ->
                        requireNonNull(ErrorResponses.of(body, version, Errors.maybeUnwrapException(failure))))
                .thenApply(answer ->
                        MessageUtil.toByteBufferAccessor(answer, version).buffer());
    }

    private static InetSocketAddress addressOf(Decoder in) {
        try {
            return new InetSocketAddress(InetAddress.getByAddress(Utils.toArray(in.getBytes())), in.getInt());
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String advertisedHost() {
        throw new UnsupportedOperationException("In a cluster, each node says where it is");
    }

    @Override
    public int advertisedPort() {
        throw new UnsupportedOperationException("In a cluster, each node says where it is");
    }

    @Override
    public boolean onWorker() {
        return true;
    }

    @Override
    public <T> CompletableFuture<T> retryOnWorker() {
        throw new IllegalStateException("This request may take its time already.");
    }

    @Override
    public boolean isRetryingOnWorker() {
        return false;
    }

    @Override
    public void skipResponse() {
        throw new UnsupportedOperationException("A forwarded request is always answered");
    }

    @Override
    public void closeConnection() {
        throw new UnsupportedOperationException("A forwarded request has no connection");
    }

    @Override
    public void pauseConnection(int ms) {
        throw new UnsupportedOperationException("A forwarded request has no connection");
    }

    @Override
    public void pauseConnectionUntil(CompletionStage<?> event) {
        throw new UnsupportedOperationException("A forwarded request has no connection");
    }

    @Override
    public void onRelease(Runnable action) {
        throw new UnsupportedOperationException("A forwarded request holds nothing");
    }

    @Override
    public void onDisconnect(Runnable action) {}

    @Override
    public CompletionStage<?> connectionEnd() {
        throw new UnsupportedOperationException("A forwarded request has left its connection");
    }
}
