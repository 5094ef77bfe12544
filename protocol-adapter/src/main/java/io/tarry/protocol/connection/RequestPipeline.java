package io.tarry.protocol.connection;

import static java.util.Objects.requireNonNull;

import io.tarry.protocol.codec.BudgetedReader;
import io.tarry.protocol.codec.ResponseEncoder;
import io.tarry.protocol.handler.ApiRegistry.Api;
import io.tarry.protocol.handler.Pipelining;
import io.tarry.protocol.net.BadInputException;
import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.ReceiveBuffer;
import io.tarry.protocol.net.SendBuffer;
import io.tarry.store.codec.Encoder;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Starts one connection's requests as early as {@link Pipelining} allows, and sends their responses in request order.
 * Owned by the connection's event loop.
 */
public final class RequestPipeline {
    public static final int MAX_IN_FLIGHT = 1024;
    /** Bounds the heap of decoded requests and unsent responses, which a limit on their number alone does not. */
    private static final int MAX_IN_FLIGHT_FIELDS = 256 * 1024;

    private static final int MEMORY_RETRY_MS = 100;

    private final ConnectionContext server;
    private final ConnectionState client;
    private final ReceiveBuffer receiveBuffer;
    private final SendBuffer sendBuffer;
    private final ConnectionMemory.Account memory;
    private final ResponseEncoder encoder;
    private final ArrayDeque<InFlightRequest> inFlight = new ArrayDeque<>();
    /**
     * The requests that still use their raw bytes. This is separate from {@link #inFlight}, so that a waiting fetch
     * does not keep the bytes of later produce requests in memory.
     */
    private final ArrayDeque<InFlightRequest> holdingRawRequests = new ArrayDeque<>();
    /**
     * The request that is being started on the worker thread. It joins {@link #inFlight} when the worker hands it back,
     * and no later request starts until then.
     */
    private @Nullable InFlightRequest onWorker;

    /**
     * The pending login step for a bare SASL token, which has no request header. No later request starts until it
     * completes.
     */
    private @Nullable CompletableFuture<SaslAuthenticateResponseData> bareStep;

    /** A request that could not start for lack of memory. It is the next to start. */
    private ReceiveBuffer.@Nullable RawRequest postponed;

    private boolean mayRetryPostponed;
    private long inFlightFields;
    private boolean inputEnded;
    private boolean dropsResponses;
    private boolean abandoned;

    RequestPipeline(
            ConnectionContext server,
            ConnectionState client,
            ReceiveBuffer receiveBuffer,
            SendBuffer sendBuffer,
            ConnectionMemory.Account memory) {
        this.memory = memory;
        this.server = server;
        this.client = client;
        this.receiveBuffer = receiveBuffer;
        this.sendBuffer = sendBuffer;
        encoder = new ResponseEncoder(sendBuffer);
    }

    /** Queues all finished responses, and starts all requests that can start. Returns whether it started any. */
    boolean advance() {
        boolean started = false;
        answerFinished();
        while (startNext()) {
            started = true;
            answerFinished();
        }
        encoder.endBurst();
        return started;
    }

    private boolean startNext() {
        if (onWorker != null) {
            InFlightRequest returned = onWorker;
            if (!returned.hasLeftWorker()) {
                return false;
            }
            onWorker = null;
            admit(returned);
            return true;
        }
        if (bareStep != null) {
            return answerBareToken(bareStep);
        }
        if (postponed != null) {
            ReceiveBuffer.RawRequest rawRequest = postponed;
            if (!mayRetryPostponed) {
                return false;
            }
            postponed = null;
            return start(requireNonNull(server.apis().find(rawRequest.bytes().getShort(0))), rawRequest);
        }
        if (!receiveBuffer.hasRawRequest()
                || sendBuffer.isBackedUp()
                || client.awaitsEvent()
                || (client.isPaused() && !inputEnded)) {
            return false;
        }
        if (client.session.expectsBareToken()) {
            return startBareToken();
        }
        short apiId = receiveBuffer.peekShort();
        Api api = server.apis().find(apiId);
        if (!mayStart(api == null ? Pipelining.ALONE : api.pipelining())) {
            return false;
        }
        try {
            if (api == null) {
                throw unknownApi(apiId);
            }
            client.session.admit(api.key());
        } catch (BadInputException e) {
            server.faults().closing(client.address, e);
            refuseLaterRequests();
            return false;
        }
        CompletionStage<?> available = inputEnded ? null : api.handler().unavailableUntil();
        if (available != null) {
            client.pauseUntil(available);
            return false;
        }
        return start(api, receiveBuffer.take());
    }

    private boolean start(Api api, ReceiveBuffer.RawRequest rawRequest) {
        var request = new InFlightRequest(api, rawRequest, client, server.faults(), memory);
        if (request.startOnEventLoop()) {
            admit(request);
        } else {
            onWorker = request;
            server.worker()
                    .execute(() -> request.startOnWorker(
                            BudgetedReader.Budget.ofWorker(server.config().heap())));
        }
        return true;
    }

    private boolean startBareToken() {
        if (!inFlight.isEmpty()) {
            return false;
        }
        ReceiveBuffer.RawRequest rawRequest = receiveBuffer.take();
        bareStep = client.session.authenticate(Utils.toArray(rawRequest.bytes()), client.eventLoop);
        receiveBuffer.release(rawRequest);
        var unused = bareStep.thenRun(client.wake);
        return true;
    }

    /**
     * Sends the response to a bare SASL token. That response has no error field, so a failed login just closes the
     * connection.
     */
    private boolean answerBareToken(CompletableFuture<SaslAuthenticateResponseData> step) {
        if (!step.isDone()) {
            return false;
        }
        bareStep = null;
        if (!endIfLoginFailed() && !dropsResponses) {
            sendBuffer.add(new Encoder()
                    .putBytes(ByteBuffer.wrap(step.join().authBytes()))
                    .toBuffer());
        }
        return true;
    }

    private boolean endIfLoginFailed() {
        BadInputException failure = client.session.failure();
        if (failure != null) {
            server.faults().closing(client.address, failure);
            refuseLaterRequests();
        }
        return failure != null;
    }

    private static BadInputException unknownApi(short id) {
        return ApiKeys.hasId(id)
                ? new BadInputException("it sent a %s request, which Tarry does not serve.", ApiKeys.forId(id).name)
                : new BadInputException("it sent a request with the unknown API key %d.", id);
    }

    private boolean mayStart(Pipelining next) {
        // Checking the first is enough, because a request that runs ALONE is the only one in flight.
        InFlightRequest first = inFlight.peek();
        return first == null
                || (next == Pipelining.OVERLAPPING
                        && first.pipelining() != Pipelining.ALONE
                        && inFlight.size() < MAX_IN_FLIGHT
                        && inFlightFields < MAX_IN_FLIGHT_FIELDS);
    }

    private void admit(InFlightRequest request) {
        if (request.lacksMemory()) {
            postpone(request.rawRequest());
            return;
        }
        if (request.isMalformed()) {
            receiveBuffer.release(request.rawRequest());
            refuseLaterRequests();
            return;
        }
        inFlight.add(request);
        inFlightFields += request.fields();
        if (request.borrowsRawRequest()) {
            holdingRawRequests.add(request);
        } else {
            receiveBuffer.release(request.rawRequest());
        }
        if (inputEnded) {
            request.disconnect();
        }
    }

    /**
     * Keeps a request to try again when one of this connection's requests finishes, or after {@link #MEMORY_RETRY_MS}.
     */
    private void postpone(ReceiveBuffer.RawRequest rawRequest) {
        postponed = rawRequest;
        mayRetryPostponed = false;
        if (abandoned) {
            dropPostponed();
            return;
        }
        var unused = client.eventLoop.schedule(
                () -> {
                    mayRetryPostponed = true;
                    client.wake.run();
                },
                MEMORY_RETRY_MS,
                TimeUnit.MILLISECONDS);
    }

    private void dropPostponed() {
        if (postponed != null) {
            receiveBuffer.release(postponed);
            postponed = null;
        }
    }

    /**
     * Queues the finished responses, in order. This happens even if the client is not reading, because responses take
     * less memory when encoded, and the send buffer's memory is counted.
     */
    private void answerFinished() {
        while (!inFlight.isEmpty()) {
            InFlightRequest first = inFlight.element();
            if (first.isDone()) {
                answer(first);
                first.countIn(server.traffic());
            } else if (abandoned) {
                // Never return its buffer to the pool, because the handler may still be reading it.
                holdingRawRequests.remove(first);
                first.releaseWhenDone();
            } else {
                break;
            }
            inFlight.remove();
            inFlightFields -= first.fields();
            first.freeMessages();
            mayRetryPostponed = true;
        }
        while (!holdingRawRequests.isEmpty() && holdingRawRequests.element().isDone()) {
            receiveBuffer.release(holdingRawRequests.remove().rawRequest());
        }
    }

    private void answer(InFlightRequest request) {
        if (request.wasDisconnected()) {
            // This request gets no response, so no later response may be sent. Later requests that were already
            // received are still executed.
            dropResponses();
        } else if (request.closesConnection() || !(dropsResponses || request.respond(encoder))) {
            dropResponses();
            refuseLaterRequests();
        }
        endIfLoginFailed();
        if (request.hasReleaseAction()) {
            sendBuffer.whenSent(request::release);
        }
    }

    private void refuseLaterRequests() {
        dropPostponed();
        receiveBuffer.discardWaitingRawRequests();
        endInput();
    }

    /**
     * Notes that no more bytes will be read. Complete requests that were already received are still handled, but long
     * waits, such as for a fetch, are ended.
     */
    void endInput() {
        if (!inputEnded) {
            inputEnded = true;
            receiveBuffer.discardPartialRawRequest();
            inFlight.forEach(InFlightRequest::disconnect);
        }
    }

    /** Discards every response from now on. */
    void dropResponses() {
        dropsResponses = true;
    }

    /** Starts nothing more, and stops waiting for handlers. */
    void abandon() {
        abandoned = true;
        dropResponses();
        refuseLaterRequests();
    }

    boolean hasInputEnded() {
        return inputEnded;
    }

    boolean awaitsMemory() {
        return postponed != null;
    }

    boolean hasSentLastAnswer() {
        return dropsResponses || isDone();
    }

    boolean isDone() {
        return inputEnded
                && !receiveBuffer.hasRawRequest()
                && inFlight.isEmpty()
                && onWorker == null
                && postponed == null;
    }
}
