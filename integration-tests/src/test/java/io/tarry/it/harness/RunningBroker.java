package io.tarry.it.harness;

import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A process that serves Kafka's protocol on the loopback interface. */
public interface RunningBroker extends AutoCloseable {
    int port();

    default String address() {
        return "127.0.0.1:" + port();
    }

    default InetSocketAddress socketAddress() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port());
    }

    /** Kills the process and deletes its data. */
    @Override
    void close();

    /** One listener of a process that is closed elsewhere. */
    static RunningBroker at(int port) {
        return new RunningBroker() {
            @Override
            public int port() {
                return port;
            }

            @Override
            public void close() {}
        };
    }
}
