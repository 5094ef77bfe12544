package io.tarry.bench.load;

import io.tarry.bench.server.BrokerProcess;
import java.util.function.DoubleSupplier;

/** Measures the time and the broker's CPU time from its creation on. */
final class CpuMeter {
    private final DoubleSupplier brokerCpuSeconds;
    private final double startCpuSeconds;
    private final long startNs = System.nanoTime();

    CpuMeter(BrokerProcess server) {
        this(server::cpuSeconds);
    }

    CpuMeter(DoubleSupplier brokerCpuSeconds) {
        this.brokerCpuSeconds = brokerCpuSeconds;
        this.startCpuSeconds = brokerCpuSeconds.getAsDouble();
    }

    double seconds() {
        return (System.nanoTime() - startNs) / 1e9;
    }

    double cpuSeconds() {
        return brokerCpuSeconds.getAsDouble() - startCpuSeconds;
    }

    /** The same once work that was put off, such as flushing and indexing, has had time to be done. */
    double cpuSecondsAtRest() throws InterruptedException {
        Thread.sleep(700);
        return cpuSeconds();
    }
}
