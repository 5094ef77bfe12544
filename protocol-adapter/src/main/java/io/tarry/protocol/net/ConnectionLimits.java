package io.tarry.protocol.net;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;

/** Limits a server's connections, in total and for each address. Thread-safe. */
public final class ConnectionLimits {
    private final int maxInAll;
    private final int maxPerAddress;
    private final Map<InetAddress, Integer> byAddress = new HashMap<>();
    private int inAll;

    public ConnectionLimits(int maxInAll, int maxPerAddress) {
        this.maxInAll = maxInAll;
        this.maxPerAddress = maxPerAddress;
    }

    /**
     * Counts a new connection, or throws if it exceeds a limit. If this returns, the caller must later call
     * {@link #leave}.
     */
    public synchronized void enter(InetAddress address) throws BadInputException {
        if (inAll >= maxInAll) {
            throw new BadInputException(
                    "the broker has %d connections. Each needs 64 KiB of its heap. To allow more, raise max.connections.",
                    inAll);
        }
        if (byAddress.getOrDefault(address, 0) >= maxPerAddress) {
            throw new BadInputException(
                    "its address has %d connections. To allow more, raise max.connections.per.ip.", maxPerAddress);
        }
        inAll++;
        byAddress.merge(address, 1, Integer::sum);
    }

    public synchronized void leave(InetAddress address) {
        inAll--;
        byAddress.computeIfPresent(address, (same, count) -> count == 1 ? null : count - 1);
    }
}
