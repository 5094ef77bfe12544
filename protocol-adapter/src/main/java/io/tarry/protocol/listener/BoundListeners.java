package io.tarry.protocol.listener;

import io.netty.channel.socket.SocketChannel;
import io.tarry.protocol.net.ListeningSocket;
import io.tarry.protocol.net.ServerThreads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sockets of all of a server's listeners. Owned by whichever thread holds the server's lock. */
public final class BoundListeners implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BoundListeners.class);

    private final TransportConfig config;
    private final ServerThreads threads;
    private final List<Listener> listeners = new ArrayList<>();
    private final List<Binding> bindings = new ArrayList<>();

    private record Binding(ListeningSocket socket, InetAddress address, Listener advertised) {}

    public BoundListeners(TransportConfig config, ServerThreads threads) {
        this.config = config;
        this.threads = threads;
    }

    public void bind() throws ListenException {
        for (Listener listener : config.listeners()) {
            try {
                InetAddress address = InetAddress.getByName(listener.host().isEmpty() ? "0.0.0.0" : listener.host());
                listeners.add(bind(listener, address));
            } catch (IOException e) {
                throw new ListenException(listener, e);
            }
        }
        listeners.forEach(this::coverLocalhost);
    }

    private Listener bind(Listener listener, InetAddress address) throws IOException {
        var socket = ListeningSocket.bind(
                threads,
                new InetSocketAddress(address, listener.port()),
                config.sendBufferBytes(),
                config.receiveBufferBytes());
        Listener bound = listener.withPort(socket.port());
        bindings.add(new Binding(socket, address, config.advertisedFor(bound)));
        return bound;
    }

    /**
     * Binds a loopback listener to the other loopback addresses of {@code localhost} too, if possible. Where that name
     * also resolves to ::1, clients try ::1 first, and would log a refused connection or fail.
     */
    private void coverLocalhost(Listener listener) {
        if (!listener.host().equals("127.0.0.1") && !listener.host().equalsIgnoreCase("localhost")) {
            return;
        }
        try {
            for (InetAddress address : InetAddress.getAllByName("localhost")) {
                if (address.isLoopbackAddress() && !isBound(address, listener.port())) {
                    bind(listener, address);
                }
            }
        } catch (IOException e) {
            LOG.info("{} does not cover every address of localhost: {}", listener, e.getMessage());
        }
    }

    private boolean isBound(InetAddress address, int port) {
        return bindings.stream()
                .anyMatch(binding ->
                        binding.address().equals(address) && binding.socket().port() == port);
    }

    /** The listeners with their bound ports, in the order of the {@code listeners} setting. */
    public List<Listener> listeners() {
        return List.copyOf(listeners);
    }

    /** Starts accepting. {@code onAccept} gets each channel with the address that its listener advertises. */
    public void accept(BiConsumer<SocketChannel, Listener> onAccept) {
        for (Binding binding : bindings) {
            binding.socket().accept(channel -> onAccept.accept(channel, binding.advertised()));
        }
    }

    @Override
    public void close() {
        bindings.forEach(binding -> binding.socket().close());
    }
}
