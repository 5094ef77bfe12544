package io.tarry.server.http.api;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.Route;
import io.tarry.server.ops.RecordSender;
import io.tarry.store.command.FeatureLevel;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The routes that need an open shard. There is one instance for each shard. Thread-safe. */
public final class ShardRoutes {
    /** The part of a shard that the HTTP API uses. */
    public interface Source {
        ShardRoutes routes();
    }

    /** Longer than the leader waits for a write, so that the leader's own error is the one that the caller sees. */
    public static final long FORWARD_TIMEOUT_MS = 25_000;

    private final ShardServices services;
    private @Nullable List<Route> all;

    public ShardRoutes(ShardServices services) {
        this.services = services;
    }

    ShardServices services() {
        return services;
    }

    public Broker broker() {
        return services.broker();
    }

    /** Returns all the routes. The list is built on first use, to keep it out of the start-up time. */
    public synchronized List<Route> all() {
        if (all == null) {
            all = Stream.of(
                            new TopicRoutes(services).routes(),
                            new TopicEditRoutes(services).routes(),
                            new RecordRoutes(services).routes(),
                            new SendRoutes(new RecordSender(services.broker())).routes(),
                            new DelayedRoutes(services).routes(),
                            new TimelineRoutes(services).routes(),
                            new DelayedEditRoutes(services).routes(),
                            new GroupRoutes(services).routes(),
                            new DamagedRoutes(services).routes(),
                            new ClockRoutes(services).routes(),
                            new ClusterRoutes(services.broker()).routes(),
                            new RelayRoutes(services).routes(),
                            new BackupRoutes(services).routes(),
                            new StatusRoutes(services).routes())
                    .flatMap(List::stream)
                    .toList();
        }
        return all;
    }

    public boolean isLeading() {
        return services.broker().leadership().isLeading();
    }

    /** Sends an encoded request to the leader of a cluster with one shard, and completes with its encoded reply. */
    public CompletableFuture<ByteBuffer> forwardToLeader(ByteBuffer request) {
        Broker broker = services.broker();
        int leader = broker.cluster().leader().map(ClusterMember::id).orElseThrow(StatusRoutes::noLeader);
        try {
            broker.leadership().featureLevel().require(FeatureLevel.PEER_SERVICES, "Forwarding a request");
        } catch (ApiException e) {
            throw new HttpError(
                    HttpResponseStatus.SERVICE_UNAVAILABLE,
                    "Send this request to the leader, node " + leader + ". " + e.getMessage());
        }
        return broker.cluster().forwardHttp(request, FORWARD_TIMEOUT_MS).exceptionally(failure -> {
            throw new HttpError(
                    HttpResponseStatus.SERVICE_UNAVAILABLE,
                    "The leader, node %d, has not answered: %s. It may still have acted on the request."
                            .formatted(
                                    leader, Errors.maybeUnwrapException(failure).getMessage()));
        });
    }
}
