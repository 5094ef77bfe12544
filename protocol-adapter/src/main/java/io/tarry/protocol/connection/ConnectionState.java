package io.tarry.protocol.connection;

import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.login.LoginSession;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The state of a connection that its requests can read and change. Thread-safe. */
final class ConnectionState {
    final InetSocketAddress address;
    final Listener advertised;
    final LoginSession session;
    final ScheduledExecutorService eventLoop;
    /** Schedules the connection to be advanced on its event loop. */
    final Runnable wake;

    final CompletableFuture<ConnectionState> closed = new CompletableFuture<>();

    volatile String softwareName = "";

    private final AtomicInteger pauses = new AtomicInteger();
    private final AtomicInteger awaitedEvents = new AtomicInteger();

    ConnectionState(
            InetSocketAddress address,
            Listener advertised,
            LoginSession session,
            ScheduledExecutorService eventLoop,
            Runnable wake) {
        this.session = session;
        this.address = address;
        this.advertised = advertised;
        this.eventLoop = eventLoop;
        this.wake = wake;
    }

    void pause(int ms) {
        pauses.incrementAndGet();
        var unused = eventLoop.schedule(
                () -> {
                    pauses.decrementAndGet();
                    wake.run();
                },
                ms,
                TimeUnit.MILLISECONDS);
    }

    /** Whether the connection is throttled by a quota. */
    boolean isPaused() {
        return pauses.get() > 0;
    }

    void pauseUntil(CompletionStage<?> event) {
        awaitedEvents.incrementAndGet();
        var unused = event.whenComplete((result, failure) -> {
            awaitedEvents.decrementAndGet();
            wake.run();
        });
    }

    /**
     * Whether an earlier request is waiting for an event. If so, no later request may start, even if the client has
     * hung up, because it would overtake the waiting one.
     */
    boolean awaitsEvent() {
        return awaitedEvents.get() > 0;
    }
}
