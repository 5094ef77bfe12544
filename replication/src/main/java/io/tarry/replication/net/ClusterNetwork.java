package io.tarry.replication.net;

import static java.util.Objects.requireNonNull;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One node's cluster port, and its connections to the cluster ports of the other nodes. Thread-safe. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing can be done about a failed close.
public final class ClusterNetwork implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 128;
    private static final int CONNECT_TIMEOUT_MS = 2000;
    private static final int MAX_READ_BYTES = 1 << 20;
    private static final int RESOLVERS = 4;

    /**
     * There are two connections to each node, so that heartbeats and votes never queue behind megabytes of frames or a
     * read of the disk.
     */
    public enum Lane {
        CONTROL,
        LOG
    }

    private final ThrottledLog answerFailures =
            new ThrottledLog(LoggerFactory.getLogger(ClusterNetwork.class), System::nanoTime);
    private final NodeIdentity identity;
    private final @Nullable ClusterTls tls;
    private final EventLoopGroup answering = newLoop("in");
    private final Map<Lane, EventLoopGroup> calling =
            Map.of(Lane.CONTROL, newLoop("control"), Lane.LOG, newLoop("log"));

    /** The threads that look up host names. A lookup blocks, and for seconds if the name's container has gone. */
    private final AgentRunner.Pool resolvers;

    /** Owned by the event loop that accepts connections. */
    private int connections;

    public ClusterNetwork(NodeIdentity identity, @Nullable ClusterTls tls, AgentRunner runner) {
        this.identity = identity;
        this.tls = tls;
        this.resolvers = runner.pool("cluster-resolver", RESOLVERS);
    }

    private static EventLoopGroup newLoop(String name) {
        return new MultiThreadIoEventLoopGroup(
                1, new DefaultThreadFactory("tarry-cluster-" + name, true), NioIoHandler.newFactory());
    }

    NodeIdentity identity() {
        return identity;
    }

    /** Binds the cluster port. Each connection gets a session once its caller has identified itself. */
    public void listen(String host, int port, Function<NodeIdentity, RpcSession> sessions) throws IOException {
        ChannelFuture bound = new ServerBootstrap()
                .group(answering)
                .channel(NioServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(
                        ChannelOption.RECVBUF_ALLOCATOR, new AdaptiveRecvByteBufAllocator(1024, 4096, MAX_READ_BYTES))
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel, sessions);
                    }
                })
                .bind(new InetSocketAddress(host, port))
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(
                    "The cluster port %s:%d cannot be had (%s). Check this node's entry in controller.quorum.voters, or set cluster.listen.address."
                            .formatted(host, port, bound.cause()),
                    bound.cause());
        }
    }

    private void accept(Channel channel, Function<NodeIdentity, RpcSession> sessions) {
        channel.closeFuture().addListener(closed -> connections--);
        if (++connections > MAX_CONNECTIONS) {
            channel.close();
            return;
        }
        if (tls != null) {
            channel.pipeline().addLast(tls.server().newHandler(channel.alloc()));
        }
        var reader = new RpcMessage.Reader();
        channel.pipeline().addLast(reader, new RpcServerHandler(identity, reader, sessions, answerFailures));
    }

    /** Returns a connection to another node, which is opened by {@link PeerConnection#ensureConnected}. */
    public PeerConnection connectionTo(Voter peer, Lane lane) {
        return new PeerConnection(
                peer, this, lane, requireNonNull(calling.get(lane)).next());
    }

    CompletableFuture<Channel> connect(
            Voter peer, EventLoop loop, RpcMessage.Reader reader, SimpleChannelInboundHandler<RpcMessage> calls) {
        var connected = new CompletableFuture<Channel>();
        Bootstrap bootstrap = new Bootstrap()
                .group(loop)
                .channel(NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        if (tls != null) {
                            channel.pipeline()
                                    .addLast(tls.client().newHandler(channel.alloc(), peer.host(), peer.port()));
                        }
                        channel.pipeline().addLast(reader, calls);
                    }
                });
        resolvers.execute(() -> {
            try {
                ChannelFuture attempt = bootstrap.connect(InetAddress.getByName(peer.host()), peer.port());
                attempt.addListener(done -> {
                    if (done.isSuccess()) {
                        connected.complete(attempt.channel());
                    } else {
                        connected.completeExceptionally(done.cause());
                    }
                });
            } catch (UnknownHostException e) {
                connected.completeExceptionally(e);
            }
        });
        return connected;
    }

    /** Closes every connection. Callers must have stopped opening new ones. */
    @Override
    public void close() {
        resolvers.stop();
        Stream.concat(Stream.of(answering), calling.values().stream())
                .map(loop -> loop.shutdownGracefully(0, 1, TimeUnit.SECONDS))
                .toList()
                .forEach(ended -> ended.awaitUninterruptibly());
    }
}
