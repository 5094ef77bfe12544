package io.tarry.server.http;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.flow.FlowControlHandler;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tarry.protocol.login.ListenerSecurity;
import io.tarry.server.http.api.NodeServices;
import io.tarry.server.http.api.RecentFigures;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.memory.ByteBudget;
import io.tarry.store.memory.HeapLimits;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves the HTTP API on its own threads, so that it cannot delay Kafka clients. */
public final class HttpApi implements AutoCloseable {
    static final int MAX_HEAD_BYTES = 64 * 1024;

    static final int MAX_BODY_BYTES = 16 << 20;
    private static final int MAX_CONNECTIONS = 64;
    private static final int MAX_SILENCE_SECONDS = 60;
    private static final int WORKERS = 8;
    private static final long HEAP_BYTES_PER_RECORD_WORKER = 256L << 20;

    private final EventLoopGroup loop =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("tarry-http", true), NioIoHandler.newFactory());
    private final NodeServices node;
    private final HttpConfig config;
    private final HttpAuthenticator authenticator;
    private final RecentFigures figures;

    private final List<AgentRunner.Pool> pools = new ArrayList<>();
    private final HttpWorkers workers;

    private final HeapLimits heap;
    private final ByteBudget bodyBudget;

    private final Channel listener;
    private final int port;

    /** Guarded by this. It is made for the first caller, so that it does not slow down a start. */
    private @Nullable Router router;

    /** The number of open connections. Owned by the event loop. */
    private int connections;

    /** Starts listening. Throws if the port cannot be bound. */
    public HttpApi(NodeServices node, HttpConfig config, ListenerSecurity listenerSecurity, int wantedPort)
            throws IOException {
        authenticator = new HttpAuthenticator(listenerSecurity, node.access());
        this.node = node;
        this.config = config;
        figures = new RecentFigures(node);

        heap = node.resources().env().heap();
        bodyBudget = new ByteBudget(heap.httpBodyBytes());
        int recordWorkers = (int) Math.min(Math.max(heap.heapBytes() / HEAP_BYTES_PER_RECORD_WORKER, 1), WORKERS);
        workers = new HttpWorkers(
                newPool("http-worker", WORKERS),
                newPool("http-records", recordWorkers),
                newPool("http-fan-out", WORKERS),
                newPool("http-records-fan-out", recordWorkers));
        ChannelFuture bound;
        try {
            InetAddress address = InetAddress.getByName(config.host());
            var family = address instanceof Inet4Address ? SocketProtocolFamily.INET : SocketProtocolFamily.INET6;
            bound = new ServerBootstrap()
                    .group(loop)
                    .channelFactory((io.netty.channel.ChannelFactory<NioServerSocketChannel>)
                            () -> new NioServerSocketChannel(SelectorProvider.provider(), family))
                    .childHandler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            accept(channel);
                        }
                    })
                    .bind(address, wantedPort)
                    .syncUninterruptibly();
        } catch (Exception e) { // Netty throws the checked exception of a failed bind without declaring it.
            stopThreads();
            throw new IOException(
                    "The HTTP API cannot listen on port %d: %s. Choose another with --http-port, or check %s."
                            .formatted(wantedPort, e.getMessage(), HttpConfig.HOST),
                    e);
        }
        listener = bound.channel();
        port = ((InetSocketAddress) listener.localAddress()).getPort();
        var unused = loop.scheduleWithFixedDelay(
                figures::sample, RecentFigures.INTERVAL_MS, RecentFigures.INTERVAL_MS, TimeUnit.MILLISECONDS);
    }

    private Executor newPool(String name, int threads) {
        AgentRunner.Pool pool = node.resources().env().runner().pool(name, threads);
        pools.add(0, pool); // The pools stop in the opposite order, so that a fan-out can still get its answers.
        return pool;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing can be done about a failed close.
    private void accept(Channel channel) {
        channel.closeFuture().addListener(closed -> connections--);
        if (++connections > MAX_CONNECTIONS) {
            channel.close();
            return;
        }
        authenticator.listenerSecurity().openHttp(channel);
        addHandlers(channel, router(), bodyBudget, (int) Math.min(heap.jsonBytes(), MAX_BODY_BYTES));
    }

    private synchronized Router router() {
        if (router == null) {
            router = Router.of(node, figures, new CrossSiteGuard(config.allowedHosts()), authenticator, workers);
        }
        return router;
    }

    /** Answers a request that another node has forwarded to one of this node's shards. */
    public CompletableFuture<ByteBuffer> answerForwarded(int shard, ByteBuffer request) {
        return router().answerForwarded(shard, request);
    }

    static void addHandlers(Channel channel, Router router, ByteBudget bodyBudget, int maxBodyBytes) {
        channel.pipeline()
                .addLast(
                        new ReadTimeoutHandler(MAX_SILENCE_SECONDS),
                        new HttpServerCodec(new HttpDecoderConfig()
                                .setMaxInitialLineLength(MAX_HEAD_BYTES)
                                .setMaxHeaderSize(MAX_HEAD_BYTES)),
                        new AnonymousBodyFilter(router.authenticator()),
                        new BodyBudget(bodyBudget, maxBodyBytes),
                        new HttpObjectAggregator(maxBodyBytes, /* closeOnExpectationFailed= */ true),
                        new FlowControlHandler(),
                        new HttpConnection(router));
    }

    public int port() {
        return port;
    }

    @Override
    public void close() {
        // The port closes first, because a loop that is stopping cannot take a new connection.
        listener.close().syncUninterruptibly();
        stopThreads();
    }

    private void stopThreads() {
        loop.shutdownGracefully(0, 2, TimeUnit.SECONDS).syncUninterruptibly();
        pools.forEach(AgentRunner.Pool::stop);
    }
}
