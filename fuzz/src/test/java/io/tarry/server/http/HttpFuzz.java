package io.tarry.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.tarry.broker.Broker;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.node.NodeShards;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.protocol.login.ListenerSecurity;
import io.tarry.relay.status.RelayCounters;
import io.tarry.server.backup.BackupSessions;
import io.tarry.server.http.api.NodeServices;
import io.tarry.server.http.api.RecentFigures;
import io.tarry.server.http.api.ShardRoutes;
import io.tarry.server.http.api.ShardServices;
import io.tarry.store.env.Environment;
import io.tarry.store.memory.ByteBudget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/**
 * Fuzzes the HTTP API without a socket, with the input as the bytes that a client sends. No request may get status 500.
 */
public final class HttpFuzz {
    private static final Router ROUTER = start();

    private HttpFuzz() {}

    private static Router start() {
        try {
            Path folder = Files.createTempDirectory("tarry-fuzz");
            var config = new BrokerConfig(
                    Map.of("log.segment.bytes", "1048576", "max.partitions", "100", "log.retention.ms", "1000"));
            var node = new NodeResources(config, Environment.system());
            var broker = new Broker(folder, node);
            var groups = new GroupServices(broker, new GroupsConfig(Map.of()), new ShareSessions(1));
            broker.start();
            groups.start();
            broker.topicAdmin().createOnDemand("t").join();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(broker, groups, folder)));
            var traffic = new TrafficCounters();
            var relay = new RelayCounters();
            var routes = new ShardRoutes(new ShardServices(
                    broker,
                    groups,
                    null,
                    relay,
                    new BackupSessions(broker),
                    traffic,
                    broker.env().clock()));
            var shards = new NodeShards<ShardRoutes.Source>(shard -> 0);
            shards.handleOf(0).open(() -> routes);
            var services = new NodeServices(node, traffic, relay, broker.access()::view, shards);
            return Router.of(
                    services,
                    new RecentFigures(services),
                    new CrossSiteGuard(List.of()),
                    new HttpAuthenticator(ListenerSecurity.OPEN, services.access()),
                    new HttpWorkers(Runnable::run, Runnable::run, Runnable::run, Runnable::run));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void stop(Broker broker, GroupServices groups, Path folder) {
        groups.close();
        broker.close();
        try {
            Utils.delete(folder.toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Loads the classes before the time limit on an input applies. */
    public static void fuzzerInitialize() {
        fuzzerTestOneInput("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        var channel = new EmbeddedChannel();
        HttpApi.addHandlers(channel, ROUTER, new ByteBudget(HttpApi.MAX_BODY_BYTES), HttpApi.MAX_BODY_BYTES);
        try {
            channel.writeInbound(Unpooled.wrappedBuffer(input));
            for (ByteBuf sent; (sent = channel.readOutbound()) != null; sent.release()) {
                assertThat(sent.toString(UTF_8)).doesNotStartWith("HTTP/1.1 500");
            }
        } finally {
            channel.finishAndReleaseAll();
        }
    }
}
