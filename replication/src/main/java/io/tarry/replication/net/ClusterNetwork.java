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
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One node's cluster port, and the threads of its connections to the other nodes. All shards share them. Thread-safe. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing can be done about a failed close.
public final class ClusterNetwork implements AutoCloseable {
    /** Stands for the shard in a connection that is for the node as a whole. */
    public static final int WHOLE_NODE = -1;

    /** Each other node has two connections, and two more for each shard that it shares with this one. */
    private static final int MAX_CONNECTIONS = 2048;

    private static final int THREADS = Math.max(1, Math.min(Runtime.getRuntime().availableProcessors() / 2, 8));

    private static final int CONNECT_TIMEOUT_MS = 2000;
    private static final int MAX_READ_BYTES = 1 << 20;
    private static final int RESOLVERS = 8;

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
    private final int nodeId;
    private final Map<Integer, ShardNetwork> shards = new ConcurrentHashMap<>();
    private final @Nullable ClusterTls tls;
    private final EventLoopGroup answering = newLoops("in", THREADS);
    private final Map<Lane, EventLoopGroup> calling =
            Map.of(Lane.CONTROL, newLoops("control", 1), Lane.LOG, newLoops("log", THREADS));

    /** The threads that look up host names. A lookup blocks, and for seconds if the name's container has gone. */
    private final AgentRunner.Pool resolvers;

    private final AtomicInteger connections = new AtomicInteger();

    private volatile @Nullable Channel listener;

    public ClusterNetwork(int nodeId, @Nullable ClusterTls tls, AgentRunner runner) {
        this.nodeId = nodeId;
        this.tls = tls;
        this.resolvers = runner.pool("cluster-resolver", RESOLVERS);
    }

    private static EventLoopGroup newLoops(String name, int threads) {
        return new MultiThreadIoEventLoopGroup(
                threads, new DefaultThreadFactory("tarry-cluster-" + name, true), NioIoHandler.newFactory());
    }

    /** Returns the network of one shard, or of the {@link #WHOLE_NODE}. The cluster id is empty while the node does not know it. */
    public ShardNetwork forShard(int shard, Supplier<String> clusterId) {
        return new ShardNetwork(this, shard, () -> new NodeIdentity(nodeId, clusterId.get()));
    }

    void register(ShardNetwork shard) {
        shards.put(shard.shard(), shard);
    }

    void unregister(ShardNetwork shard) {
        shards.remove(shard.shard(), shard);
    }

    /** Binds the cluster port. */
    public void listen(String host, int port) throws IOException {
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
                        accept(channel);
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
        listener = bound.channel();
    }

    private void accept(Channel channel) {
        channel.closeFuture().addListener(closed -> connections.decrementAndGet());
        if (connections.incrementAndGet() > MAX_CONNECTIONS) {
            channel.close();
            return;
        }
        if (tls != null) {
            channel.pipeline().addLast(tls.server().newHandler(channel.alloc()));
        }
        var reader = new RpcMessage.Reader();
        channel.pipeline().addLast(reader, new RpcServerHandler(this, channel, reader, answerFailures));
    }

    /** Returns the session of a new connection, or throws if the caller wanted another node or a shard that is not open here. */
    RpcSession openSession(Greeting greeting, RpcServerHandler connection) throws IOException {
        if (greeting.calledId() != nodeId) {
            throw new IOException("its node.id is " + nodeId + ". Correct that, or controller.quorum.voters");
        }
        ShardNetwork shard = shards.get(greeting.shard());
        if (shard == null) {
            throw notOpen(greeting.shard());
        }
        return shard.accept(greeting.caller(), connection);
    }

    static IOException notOpen(int shard) {
        return new IOException(
                shard > 0 ? "it does not have shard " + shard + " open" : "it does not have its log open");
    }

    EventLoop loopFor(Lane lane) {
        return requireNonNull(calling.get(lane)).next();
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
        // The port closes first, because a loop that is stopping cannot take a new connection.
        Optional.ofNullable(listener).ifPresent(port -> port.close().awaitUninterruptibly());
        resolvers.stop();
        Stream.concat(Stream.of(answering), calling.values().stream())
                .map(loop -> loop.shutdownGracefully(0, 1, TimeUnit.SECONDS))
                .toList()
                .forEach(ended -> ended.awaitUninterruptibly());
    }
}
