package io.tarry.bench.load;

import io.tarry.bench.server.Server;

/** Measures the time and the broker's CPU time from its creation on. */
final class Meter {
    private final Server server;
    private final double startCpuSeconds;
    private final long startNs = System.nanoTime();

    Meter(Server server) {
        this.server = server;
        this.startCpuSeconds = server.cpuSeconds();
    }

    double seconds() {
        return (System.nanoTime() - startNs) / 1e9;
    }

    double cpuSeconds() {
        return server.cpuSeconds() - startCpuSeconds;
    }

    /** The same once work that was put off, such as flushing and indexing, has had time to be done. */
    double cpuSecondsAtRest() throws InterruptedException {
        Thread.sleep(700);
        return cpuSeconds();
    }
}
