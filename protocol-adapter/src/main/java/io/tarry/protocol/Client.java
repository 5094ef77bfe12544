package io.tarry.protocol;

import java.net.InetSocketAddress;
import java.util.concurrent.ScheduledExecutorService;

/** The other end of a connection, as its requests see it. Thread-safe. */
final class Client {
    final InetSocketAddress address;
    final Listener advertised;
    final ScheduledExecutorService eventLoop;
    /** Has the event loop look at the connection soon. */
    final Runnable wake;

    volatile String softwareName = "";

    Client(InetSocketAddress address, Listener advertised, ScheduledExecutorService eventLoop, Runnable wake) {
        this.address = address;
        this.advertised = advertised;
        this.eventLoop = eventLoop;
        this.wake = wake;
    }
}
