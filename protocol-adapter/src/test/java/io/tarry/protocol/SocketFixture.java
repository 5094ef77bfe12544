package io.tarry.protocol;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.handler.Features;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.LoginSession;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.slf4j.LoggerFactory;

/** A real server with fake handlers. Every test also checks that the server gave back all of its buffers. */
@Tag("sockets")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class SocketFixture {
    static final String CLUSTER_ID = "test-cluster";
    static final int NODE_ID = 7;

    final Map<String, String> settings =
            new HashMap<>(Map.of("listeners", "PLAINTEXT://127.0.0.1:0", "num.network.threads", "1"));
    final BlockingQueue<Call> calls = new LinkedBlockingQueue<>();
    final List<String> log = new CopyOnWriteArrayList<>();

    Features features = Features.NONE;
    KafkaServer server;

    private final List<WireClient> clients = new ArrayList<>();
    private final Logger rootLogger = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            log.add(event.getFormattedMessage());
        }
    };
    private long bytesHeldBefore;

    /** A request that waits for the test to answer it. */
    record Call(Request<ApiMessage> request, CompletableFuture<ApiMessage> future) {
        ApiKeys key() {
            return ApiKeys.forId(request.body().apiKey());
        }

        void answer() {
            future.complete(key().messageType.newResponse());
        }
    }

    @BeforeEach
    void watch() {
        rootLogger.setLevel(Level.WARN);
        appender.start();
        rootLogger.addAppender(appender);
        bytesHeldBefore = bytesHeld();
    }

    @AfterEach
    void stopAndCheckForLeaks() throws IOException {
        for (WireClient client : clients) {
            client.close();
        }
        calls.forEach(Call::answer);
        if (server != null) {
            server.close();
        }
        rootLogger.detachAppender(appender);
        assertThat(bytesHeld()).as("bytes of buffers not released").isZero();
        assertThat(log).noneMatch(line -> line.contains("LEAK"));
    }

    long bytesHeld() {
        return ((UnpooledByteBufAllocator) ByteBufAllocator.DEFAULT).metric().usedDirectMemory() - bytesHeldBefore;
    }

    void serve(ApiHandler<?>... handlers) throws IOException {
        server = KafkaServer.bind(new TransportConfig(settings), new TrafficCounters());
        server.serve(
                new ApiRegistry(CLUSTER_ID, NODE_ID, features, List.of(handlers)),
                (listener, channel) -> LoginSession.ANONYMOUS);
    }

    int port() {
        return server.listeners().get(0).port();
    }

    WireClient connect() throws IOException {
        return connect("127.0.0.1", port());
    }

    WireClient connect(String host, int port) throws IOException {
        var client = new WireClient(host, port);
        clients.add(client);
        return client;
    }

    static ApiHandler<ApiMessage> handler(
            ApiKeys key, Function<Request<ApiMessage>, CompletableFuture<? extends ApiMessage>> behaviour) {
        return new ApiHandler<>() {
            @Override
            public ApiKeys key() {
                return key;
            }

            @Override
            public CompletableFuture<? extends ApiMessage> handle(Request<ApiMessage> request) {
                return behaviour.apply(request);
            }
        };
    }

    static ApiHandler<ApiMessage> answering(ApiKeys key) {
        return handler(key, request -> CompletableFuture.completedFuture(key.messageType.newResponse()));
    }

    ApiHandler<ApiMessage> parking(ApiKeys key) {
        return handler(key, this::park);
    }

    CompletableFuture<ApiMessage> park(Request<ApiMessage> request) {
        var call = new Call(request, new CompletableFuture<>());
        calls.add(call);
        return call.future();
    }

    Call nextCall() throws InterruptedException {
        Call call = calls.poll(20, SECONDS);
        assertThat(call).as("the next request to start").isNotNull();
        return call;
    }

    /**
     * Makes two round trips on a new connection. After that, the single event loop has read everything that was sent
     * earlier.
     */
    void assertServerAnswers() throws IOException {
        try (var client = new WireClient("127.0.0.1", port())) {
            for (int id = 0; id < 2; id++) {
                client.send(WireClient.requestBytes(id, Messages.apiVersions()));
                assertThat(client.receive(id, new ApiVersionsResponseData()).errorCode())
                        .isZero();
            }
        }
    }

    void assertNothingElseStarts() throws IOException {
        assertServerAnswers();
        assertThat(calls).isEmpty();
    }

    /** Sends from another thread, for bytes that the server may refuse to read. */
    static CompletableFuture<Void> sendInBackground(WireClient client, byte[]... requests) {
        var sent = new CompletableFuture<Void>();
        new Thread(() -> {
                    try {
                        client.send(requests);
                        sent.complete(null);
                    } catch (IOException e) {
                        sent.completeExceptionally(e);
                    }
                })
                .start();
        return sent;
    }

    static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(20));
    }
}
