package io.tarry.protocol.connection;

import static java.util.Objects.requireNonNull;

import io.tarry.protocol.codec.BudgetedReader;
import io.tarry.protocol.codec.BudgetedReader.OverBudgetException;
import io.tarry.protocol.codec.DecodedRequest;
import io.tarry.protocol.codec.ResponseEncoder;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.ApiRegistry.Api;
import io.tarry.protocol.handler.Pipelining;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.login.LoginSession;
import io.tarry.protocol.net.BadInputException;
import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.ReceiveBuffer.RawRequest;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BiConsumer;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * One request, from its raw bytes to its response.
 *
 * <p>It is passed between threads, and two volatile flags publish their writes. {@link #leftWorker} hands it back to
 * the event loop from the worker thread, and {@link #done} does so from whichever thread completed the handler's
 * future.
 */
final class InFlightRequest implements Request<ApiMessage>, BiConsumer<@Nullable ApiMessage, @Nullable Throwable> {
    private final Api api;
    private final RawRequest rawRequest;
    private final ConnectionState client;
    private final ClientFaultLog faults;
    private final ConnectionMemory.Account memory;
    private final long startNs = System.nanoTime();

    // Written by the thread that starts the request.
    private @Nullable DecodedRequest request;
    private @Nullable CompletableFuture<?> completion;
    private @Nullable Runnable disconnectAction;
    private boolean onWorker;
    private boolean wantsWorker;
    private boolean lacksMemory;
    private long heapBytes;
    private boolean completesLater;
    private volatile boolean leftWorker;

    // Written before the handler's future completes, or as it does, and published by the done flag.
    private @Nullable ApiMessage response;
    private boolean skipsResponse;
    private boolean closesConnection;
    private volatile boolean done;

    // Written by the event loop.
    private boolean disconnected;

    // Guarded by this.
    private @Nullable List<Runnable> releaseActions;
    private boolean released;

    InFlightRequest(
            Api api,
            RawRequest rawRequest,
            ConnectionState client,
            ClientFaultLog faults,
            ConnectionMemory.Account memory) {
        this.memory = memory;
        this.api = api;
        this.rawRequest = rawRequest;
        this.client = client;
        this.faults = faults;
    }

    /**
     * Decodes the request and calls its handler. Returns false if that must be done by {@link #startOnWorker} instead.
     */
    boolean startOnEventLoop() {
        start(BudgetedReader.Budget.EVENT_LOOP);
        return !wantsWorker;
    }

    void startOnWorker(BudgetedReader.Budget budget) {
        onWorker = true;
        wantsWorker = false;
        try {
            start(budget);
        } finally {
            leftWorker = true;
            client.wake.run();
        }
    }

    private void start(BudgetedReader.Budget budget) {
        try {
            if (request == null) {
                DecodedRequest decoded = DecodedRequest.decode(api, rawRequest.bytes(), budget);
                lacksMemory = !memory.tryAddRequest(decoded.heapBytes());
                if (lacksMemory) {
                    return;
                }
                heapBytes = decoded.heapBytes();
                request = decoded;
            }
            callHandler();
        } catch (BadInputException e) {
            faults.closing(client.address, e);
        } catch (OverBudgetException e) {
            if (onWorker) {
                faults.closing(client.address, budget.refusal(api.key()));
            } else {
                wantsWorker = true;
            }
        }
    }

    private void callHandler() {
        @SuppressWarnings("unchecked") // The body has the request class of the handler's API.
        var handler = (ApiHandler<ApiMessage>) api.handler();
        CompletableFuture<? extends ApiMessage> future;
        try {
            future = requireNonNull(handler.handle(this), "The handler returned no future.");
        } catch (Throwable e) {
            // Catch Errors too. For example, a codec whose native library fails to load must not leave the client
            // waiting.
            wantsWorker = false;
            future = CompletableFuture.failedFuture(e);
        }
        if (!wantsWorker) {
            completesLater = !future.isDone();
            completion = future.whenComplete(this);
        }
    }

    /** Receives the outcome of the handler's future. */
    @Override
    public void accept(@Nullable ApiMessage result, @Nullable Throwable failure) {
        try {
            response = failure == null ? result : answerTo(failure);
        } finally {
            done = true;
            if (completesLater) {
                client.wake.run();
            }
        }
    }

    /**
     * Builds the error response for a failure. Returns null if the request cannot have one, and the connection is then
     * closed instead.
     */
    private @Nullable ApiMessage answerTo(Throwable failure) {
        skipsResponse = false;
        Throwable cause = Errors.maybeUnwrapException(failure);
        if (cause instanceof CancellationException) {
            return null;
        }
        if (!(cause instanceof ApiException)) {
            logUnexpected(cause);
        }
        try {
            return request().errorResponse(cause);
        } catch (RuntimeException e) {
            logUnexpected(e);
            return null;
        }
    }

    /**
     * Queues the response, unless the handler skipped it. Returns false if a response is required but none can be sent.
     */
    boolean respond(ResponseEncoder encoder) {
        if (skipsResponse) {
            return true;
        }
        if (response instanceof ApiVersionsResponseData versions && versions.errorCode() == Errors.NONE.code()) {
            client.softwareName = ((ApiVersionsRequestData) body()).clientSoftwareName();
        }
        try {
            return send(response, encoder);
        } catch (RuntimeException unencodable) {
            logUnexpected(unencodable);
            try {
                return send(request().errorResponse(new IllegalStateException(unencodable.getMessage())), encoder);
            } catch (RuntimeException e) {
                logUnexpected(e);
                return false;
            }
        }
    }

    private boolean send(@Nullable ApiMessage message, ResponseEncoder encoder) {
        if (message != null) {
            encoder.encode(api.key(), request().responseVersion(), request().correlationId(), message);
        }
        return message != null;
    }

    /** Notifies a waiting handler that the client has disconnected, so that it can stop waiting. */
    void disconnect() {
        if (disconnectAction != null && !done && !disconnected) {
            disconnected = true;
            runGuarded(disconnectAction);
        }
    }

    /**
     * Whether a release action is registered. If not, the request counts as released from now on, and an action that is
     * registered later runs at once.
     */
    synchronized boolean hasReleaseAction() {
        released |= releaseActions == null;
        return !released;
    }

    void release() {
        List<Runnable> actions;
        synchronized (this) {
            released = true;
            actions = releaseActions;
            releaseActions = null;
        }
        if (actions != null) {
            actions.forEach(this::runGuarded);
        }
    }

    /**
     * Runs the release actions when the handler's future completes. Used when the event loop will have stopped by then.
     */
    void releaseWhenDone() {
        completion = requireNonNull(completion).whenComplete((result, failure) -> release());
    }

    private void runGuarded(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            logUnexpected(e);
        }
    }

    private void logUnexpected(Throwable failure) {
        faults.failed(client.address, request == null ? "" : clientId(), api.key(), failure);
    }

    private DecodedRequest request() {
        return requireNonNull(request);
    }

    void countIn(TrafficCounters traffic) {
        traffic.recordRequest(api.key(), System.nanoTime() - startNs);
    }

    RawRequest rawRequest() {
        return rawRequest;
    }

    Pipelining pipelining() {
        return api.pipelining();
    }

    int fields() {
        return request().fields();
    }

    boolean borrowsRawRequest() {
        return DecodedRequest.borrowsRawRequest(api.key());
    }

    boolean isMalformed() {
        return request == null;
    }

    /** Whether the request was not started for lack of memory. Its raw request can be tried again. */
    boolean lacksMemory() {
        return lacksMemory;
    }

    /**
     * Drops the decoded request and the response, once the response is encoded or discarded. A pending release action
     * can keep this object alive for a long time.
     */
    void freeMessages() {
        memory.removeRequest(heapBytes);
        heapBytes = 0;
        if (done) {
            request = null;
            response = null;
            completion = null;
            disconnectAction = null;
        }
    }

    boolean hasLeftWorker() {
        return leftWorker;
    }

    boolean isDone() {
        return done;
    }

    boolean wasDisconnected() {
        return disconnected;
    }

    boolean closesConnection() {
        return closesConnection;
    }

    @Override
    public ApiMessage body() {
        return request().body();
    }

    @Override
    public short version() {
        return request().version();
    }

    @Override
    public String clientId() {
        return request().clientId();
    }

    @Override
    public String clientSoftwareName() {
        return client.softwareName;
    }

    LoginSession session() {
        return client.session;
    }

    @Override
    public KafkaPrincipal principal() {
        return client.session.principal();
    }

    @Override
    public void pauseConnection(int ms) {
        client.pause(ms);
    }

    @Override
    public void pauseConnectionUntil(CompletionStage<?> event) {
        client.pauseUntil(event);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return client.address;
    }

    @Override
    public String listenerName() {
        return client.advertised.name();
    }

    @Override
    public String advertisedHost() {
        return client.advertised.host();
    }

    @Override
    public int advertisedPort() {
        return client.advertised.port();
    }

    @Override
    public ScheduledExecutorService eventLoop() {
        return client.eventLoop;
    }

    @Override
    public boolean onWorker() {
        return onWorker;
    }

    @Override
    public <T> CompletableFuture<T> retryOnWorker() {
        if (onWorker) {
            throw new IllegalStateException("This request is already on the worker.");
        }
        wantsWorker = true;
        return new CompletableFuture<>();
    }

    @Override
    public boolean isRetryingOnWorker() {
        return wantsWorker;
    }

    @Override
    public void skipResponse() {
        skipsResponse = true;
    }

    @Override
    public void closeConnection() {
        closesConnection = true;
    }

    @Override
    public void onRelease(Runnable action) {
        synchronized (this) {
            if (!released) {
                if (releaseActions == null) {
                    releaseActions = new ArrayList<>(1);
                }
                releaseActions.add(action);
                return;
            }
        }
        runGuarded(action);
    }

    @Override
    public void onDisconnect(Runnable action) {
        disconnectAction = action;
    }

    @Override
    public CompletionStage<?> connectionEnd() {
        return client.closed;
    }
}
