package io.tarry.protocol;

import static java.util.Objects.requireNonNull;

import io.tarry.protocol.ApiRegistry.Api;
import io.tarry.protocol.net.BadInputException;
import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.Inbox;
import io.tarry.protocol.net.Outbox;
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
 * Starts one connection's requests as early as {@link Pipelining} allows, and answers them in order. Owned by the
 * connection's event loop.
 */
final class Dispatcher {
    static final int MAX_IN_FLIGHT = 1024;
    /** Bounds the heap of decoded requests and unsent answers, which their number alone does not. */
    private static final int MAX_IN_FLIGHT_FIELDS = 256 * 1024;

    private static final int MEMORY_RETRY_MS = 100;

    private final ServerContext server;
    private final Client client;
    private final Inbox inbox;
    private final Outbox outbox;
    private final ConnectionMemory.Account memory;
    private final ResponseEncoder encoder;
    private final ArrayDeque<Exchange> inFlight = new ArrayDeque<>();
    /** Apart from {@link #inFlight}, so that a waiting fetch does not pin the bytes of the produces behind it. */
    private final ArrayDeque<Exchange> holdingFrames = new ArrayDeque<>();
    /** Joins {@link #inFlight} when the worker hands it back. Nothing later starts until then. */
    private @Nullable Exchange onWorker;

    /** The step of a login that a bare token has begun. Nothing later starts until it is answered. */
    private @Nullable CompletableFuture<SaslAuthenticateResponseData> bareStep;

    /** A frame whose request found no memory. It is the next to start. */
    private Inbox.@Nullable Frame postponed;

    private boolean mayRetryPostponed;
    private long inFlightFields;
    private boolean inputEnded;
    private boolean muted;
    private boolean abandoned;

    Dispatcher(ServerContext server, Client client, Inbox inbox, Outbox outbox, ConnectionMemory.Account memory) {
        this.memory = memory;
        this.server = server;
        this.client = client;
        this.inbox = inbox;
        this.outbox = outbox;
        encoder = new ResponseEncoder(outbox);
    }

    /** Answers and starts all that it can, and returns whether it started anything. */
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
            Exchange returned = onWorker;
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
            Inbox.Frame frame = postponed;
            if (!mayRetryPostponed) {
                return false;
            }
            postponed = null;
            return start(requireNonNull(server.apis().find(frame.bytes().getShort(0))), frame);
        }
        if (!inbox.hasFrame() || outbox.isBackedUp() || client.awaitsEvent() || (client.isPaused() && !inputEnded)) {
            return false;
        }
        if (client.session.expectsBareToken()) {
            return startBareToken();
        }
        short apiId = inbox.peekShort();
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
        return start(api, inbox.take());
    }

    private boolean start(Api api, Inbox.Frame frame) {
        var exchange = new Exchange(api, frame, client, server.faults(), memory);
        if (exchange.startOnEventLoop()) {
            admit(exchange);
        } else {
            onWorker = exchange;
            server.worker()
                    .execute(() -> exchange.startOnWorker(
                            BudgetedReader.Budget.ofWorker(server.config().heap())));
        }
        return true;
    }

    private boolean startBareToken() {
        if (!inFlight.isEmpty()) {
            return false;
        }
        Inbox.Frame frame = inbox.take();
        bareStep = client.session.authenticate(Utils.toArray(frame.bytes()), client.eventLoop);
        inbox.release(frame);
        var unused = bareStep.thenRun(client.wake);
        return true;
    }

    /** Such an answer has no place for an error, so a refusal only closes the connection. */
    private boolean answerBareToken(CompletableFuture<SaslAuthenticateResponseData> step) {
        if (!step.isDone()) {
            return false;
        }
        bareStep = null;
        if (!endIfLoginFailed() && !muted) {
            outbox.add(new Encoder()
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
        // A request that runs alone is the only one in flight, so the first says it all.
        Exchange first = inFlight.peek();
        return first == null
                || (next == Pipelining.OVERLAPPING
                        && first.pipelining() != Pipelining.ALONE
                        && inFlight.size() < MAX_IN_FLIGHT
                        && inFlightFields < MAX_IN_FLIGHT_FIELDS);
    }

    private void admit(Exchange exchange) {
        if (exchange.lacksMemory()) {
            postpone(exchange.frame());
            return;
        }
        if (exchange.isMalformed()) {
            inbox.release(exchange.frame());
            refuseLaterRequests();
            return;
        }
        inFlight.add(exchange);
        inFlightFields += exchange.fields();
        if (exchange.borrowsFrame()) {
            holdingFrames.add(exchange);
        } else {
            inbox.release(exchange.frame());
        }
        if (inputEnded) {
            exchange.disconnect();
        }
    }

    /** The frame is tried again when one of this connection's requests ends, or after a while. */
    private void postpone(Inbox.Frame frame) {
        postponed = frame;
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
            inbox.release(postponed);
            postponed = null;
        }
    }

    /** Answers are queued even if the client is not reading, because they take less memory encoded, and are counted there. */
    private void answerFinished() {
        while (!inFlight.isEmpty()) {
            Exchange first = inFlight.element();
            if (first.isDone()) {
                answer(first);
                first.countIn(server.traffic());
            } else if (abandoned) {
                // Its frame is never returned to the pool: the handler may still be reading it.
                holdingFrames.remove(first);
                first.releaseWhenDone();
            } else {
                break;
            }
            inFlight.remove();
            inFlightFields -= first.fields();
            first.freeMessages();
            mayRetryPostponed = true;
        }
        while (!holdingFrames.isEmpty() && holdingFrames.element().isDone()) {
            inbox.release(holdingFrames.remove().frame());
        }
    }

    private void answer(Exchange exchange) {
        if (exchange.wasDisconnected()) {
            // No answer may follow a missing one. The requests behind it still count, as they would had it been sent.
            mute();
        } else if (exchange.closesConnection() || !(muted || exchange.respond(encoder))) {
            mute();
            refuseLaterRequests();
        }
        endIfLoginFailed();
        if (exchange.hasReleaseAction()) {
            outbox.whenSent(exchange::release);
        }
    }

    private void refuseLaterRequests() {
        dropPostponed();
        inbox.discardWaitingFrames();
        endInput();
    }

    /** No more bytes will come. The whole requests already received are still handled, but none of them waits. */
    void endInput() {
        if (!inputEnded) {
            inputEnded = true;
            inbox.discardPartialFrame();
            inFlight.forEach(Exchange::disconnect);
        }
    }

    /** Drops every answer from now on. */
    void mute() {
        muted = true;
    }

    /** Starts nothing more, and stops waiting for handlers. */
    void abandon() {
        abandoned = true;
        mute();
        refuseLaterRequests();
    }

    boolean hasInputEnded() {
        return inputEnded;
    }

    boolean awaitsMemory() {
        return postponed != null;
    }

    boolean hasSentLastAnswer() {
        return muted || isDone();
    }

    boolean isDone() {
        return inputEnded && !inbox.hasFrame() && inFlight.isEmpty() && onWorker == null && postponed == null;
    }
}
