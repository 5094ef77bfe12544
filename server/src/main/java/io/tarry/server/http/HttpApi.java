package io.tarry.server.http;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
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
import io.tarry.broker.Broker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.spi.SelectorProvider;
import java.util.concurrent.TimeUnit;

/** Serves the HTTP API on loopback, on one thread of its own, so that it cannot slow Kafka's clients. */
public final class HttpApi implements AutoCloseable {
    static final int MAX_HEAD_BYTES = 64 * 1024;

    private static final int MAX_BODY_BYTES = 16 << 20;
    private static final int MAX_CONNECTIONS = 64;
    private static final int MAX_SILENCE_SECONDS = 60;

    private final EventLoopGroup loop =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("tarry-http", true), NioIoHandler.newFactory());
    private final int port;
    /** Owned by the loop. */
    private int connections;

    /** Throws if the port cannot be had. */
    public HttpApi(Broker broker, int wantedPort) throws IOException {
        ChannelFuture bound;
        try {
            bound = new ServerBootstrap()
                    .group(loop)
                    .channelFactory((io.netty.channel.ChannelFactory<NioServerSocketChannel>)
                            () -> new NioServerSocketChannel(SelectorProvider.provider(), SocketProtocolFamily.INET))
                    .childOption(ChannelOption.AUTO_READ, false)
                    .childHandler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            accept(channel, broker);
                        }
                    })
                    .bind("127.0.0.1", wantedPort)
                    .syncUninterruptibly();
        } catch (Exception e) { // Netty throws the checked failure of the bind unchecked.
            close();
            throw new IOException(
                    "The HTTP API cannot listen on port %d: %s. Choose another with --http-port."
                            .formatted(wantedPort, e.getMessage()),
                    e);
        }
        port = ((InetSocketAddress) bound.channel().localAddress()).getPort();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failed close has no remedy.
    private void accept(Channel channel, Broker broker) {
        channel.closeFuture().addListener(closed -> connections--);
        if (++connections > MAX_CONNECTIONS) {
            channel.close();
            return;
        }
        channel.pipeline()
                .addLast(
                        new ReadTimeoutHandler(MAX_SILENCE_SECONDS),
                        new HttpServerCodec(new HttpDecoderConfig()
                                .setMaxInitialLineLength(MAX_HEAD_BYTES)
                                .setMaxHeaderSize(MAX_HEAD_BYTES)),
                        new HttpObjectAggregator(MAX_BODY_BYTES, /* closeOnExpectationFailed= */ true),
                        new FlowControlHandler(),
                        new HttpConnection(Router.of(broker)));
    }

    public int port() {
        return port;
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 2, TimeUnit.SECONDS).syncUninterruptibly();
    }
}
