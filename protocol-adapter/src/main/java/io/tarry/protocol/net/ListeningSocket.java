package io.tarry.protocol.net;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketProtocolFamily;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A bound port. Clients that connect before {@link #accept} is called wait in the kernel's queue. */
public final class ListeningSocket implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ListeningSocket.class);

    private static final long ACCEPT_PAUSE_MS = 1000;

    private final ServerSocketChannel channel;
    private final int sendBufferBytes;
    private final ThrottledLog droppedLog = new ThrottledLog(LOG, System::nanoTime);

    private ListeningSocket(ServerSocketChannel channel, int sendBufferBytes) {
        this.channel = channel;
        this.sendBufferBytes = sendBufferBytes;
    }

    /** Binds {@code address}. A buffer size of -1 leaves that buffer to the operating system. */
    public static ListeningSocket bind(
            ServerThreads threads, InetSocketAddress address, int sendBufferBytes, int receiveBufferBytes)
            throws IOException {
        boolean onlyIpv4 = address.getAddress() instanceof Inet4Address ip && !ip.isAnyLocalAddress();
        ServerSocketChannel channel = threads.newServerChannel(onlyIpv4 ? SocketProtocolFamily.INET : null);
        channel.config().setReuseAddress(true).setAutoRead(false);
        if (receiveBufferBytes > 0) {
            // Accepted sockets inherit it, in time for the handshake that fixes their window scale.
            channel.config().setReceiveBufferSize(receiveBufferBytes);
        }
        ChannelFuture result = threads.nextLoop().register(channel).awaitUninterruptibly();
        if (result.isSuccess()) {
            result = channel.bind(address).awaitUninterruptibly();
        }
        if (!result.isSuccess()) {
            channel.close().awaitUninterruptibly();
            throw result.cause() instanceof IOException e ? e : new IOException(result.cause());
        }
        return new ListeningSocket(channel, sendBufferBytes);
    }

    public int port() {
        return channel.localAddress().getPort();
    }

    /** Starts accepting. {@code onAccept} gets each channel, and must register it with an event loop. */
    public void accept(Consumer<SocketChannel> onAccept) {
        channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) {
                var accepted = (SocketChannel) message;
                try {
                    configure(accepted);
                    onAccept.accept(accepted);
                } catch (RuntimeException e) {
                    droppedLog.warn(
                            "Dropped a connection on port {} that could not be set up: {}", port(), e.toString());
                    accepted.unsafe().closeForcibly();
                }
            }

            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                pauseAfter(cause);
            }
        });
        channel.config().setAutoRead(true);
    }

    private void configure(SocketChannel accepted) {
        accepted.config()
                .setTcpNoDelay(true)
                .setKeepAlive(true)
                .setWriteBufferWaterMark(
                        new WriteBufferWaterMark(SendBuffer.BACKLOG_BYTES / 2, SendBuffer.BACKLOG_BYTES));
        if (sendBufferBytes > 0) {
            accepted.config().setSendBufferSize(sendBufferBytes);
        }
    }

    /** Pauses accepting for a moment. A failed accept leaves the client queued, so retrying at once would spin. */
    @SuppressWarnings("FutureReturnValueIgnored") // The scheduled task is cancelled when the event loop stops.
    private void pauseAfter(Throwable cause) {
        LOG.warn(
                "Cannot accept connections on port {} ({}). If file descriptors ran out, raise ulimit -n.",
                port(),
                cause.getMessage());
        channel.config().setAutoRead(false);
        channel.eventLoop().schedule(() -> channel.config().setAutoRead(true), ACCEPT_PAUSE_MS, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        channel.close().awaitUninterruptibly();
    }
}
