package io.tarry.it.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;

/** A process that serves Kafka's protocol on the loopback interface. */
public interface Broker extends AutoCloseable {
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
    static Broker at(int port) {
        return new Broker() {
            @Override
            public int port() {
                return port;
            }

            @Override
            public void close() {}
        };
    }

    /** For where a port must be named in advance. Port 0 is safer, as nothing can take it meanwhile. */
    static int freePort() {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
