package io.tarry.protocol.api.support;

import io.tarry.broker.access.Permissions;
import io.tarry.protocol.handler.Request;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/** A request with its client's permissions. Unauthorized items may have been removed from its body. */
public record AuthorizedRequest<Q extends ApiMessage>(Request<Q> original, Q body, Permissions permissions)
        implements Request<Q> {
    /**
     * Returns the permissions of a request's client. With ACLs enabled, every request is an {@code AuthorizedRequest}.
     * Otherwise everything is allowed.
     */
    public static Permissions permissionsOf(Request<?> request) {
        return request instanceof AuthorizedRequest<?> checked ? checked.permissions : Permissions.ALL;
    }

    public AuthorizedRequest<Q> withBody(Q other) {
        return new AuthorizedRequest<>(original, other, permissions);
    }

    @Override
    public short version() {
        return original.version();
    }

    @Override
    public String clientId() {
        return original.clientId();
    }

    @Override
    public String clientSoftwareName() {
        return original.clientSoftwareName();
    }

    @Override
    public KafkaPrincipal principal() {
        return original.principal();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return original.remoteAddress();
    }

    @Override
    public String listenerName() {
        return original.listenerName();
    }

    @Override
    public String advertisedHost() {
        return original.advertisedHost();
    }

    @Override
    public int advertisedPort() {
        return original.advertisedPort();
    }

    @Override
    public ScheduledExecutorService eventLoop() {
        return original.eventLoop();
    }

    @Override
    public boolean onWorker() {
        return original.onWorker();
    }

    @Override
    public <T> CompletableFuture<T> retryOnWorker() {
        return original.retryOnWorker();
    }

    @Override
    public boolean isRetryingOnWorker() {
        return original.isRetryingOnWorker();
    }

    @Override
    public void skipResponse() {
        original.skipResponse();
    }

    @Override
    public void closeConnection() {
        original.closeConnection();
    }

    @Override
    public void pauseConnection(int ms) {
        original.pauseConnection(ms);
    }

    @Override
    public void pauseConnectionUntil(CompletionStage<?> event) {
        original.pauseConnectionUntil(event);
    }

    @Override
    public void onRelease(Runnable action) {
        original.onRelease(action);
    }

    @Override
    public void onDisconnect(Runnable action) {
        original.onDisconnect(action);
    }

    @Override
    public CompletionStage<?> connectionEnd() {
        return original.connectionEnd();
    }
}
