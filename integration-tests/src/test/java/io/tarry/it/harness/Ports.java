package io.tarry.it.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Ports that stay free until they are used, and while their process is down. They lie below those that the system hands
 * out, and each of the build's test processes has a range of its own.
 */
public final class Ports {
    /** The first port is above 10292, which a stored data folder has in its log. */
    private static final AtomicInteger NEXT = new AtomicInteger(3_300
            + 7_000 * Integer.parseInt(System.getProperty("tarry.fork", "1"))
            + (int) (ProcessHandle.current().pid() % 6) * 1000);

    private Ports() {}

    public static int reserve() {
        return reserve(1);
    }

    /** Reserves consecutive ports, and returns the first. */
    public static int reserve(int count) {
        while (true) {
            int first = NEXT.getAndAdd(count);
            if (IntStream.range(first, first + count).allMatch(Ports::isFree)) {
                return first;
            }
        }
    }

    private static boolean isFree(int port) {
        try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}
