package io.tarry.server.http;

import io.tarry.server.ops.Sender;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes that need a log, for one shard. Thread-safe. */
public final class ShardRoutes {
    /** A shard, as the HTTP API sees it. */
    public interface Source {
        ShardRoutes routes();
    }

    private final Services services;
    private @Nullable List<Route> all;

    public ShardRoutes(Services services) {
        this.services = services;
    }

    Services services() {
        return services;
    }

    /** The list is made for the first caller, so that a start does not pay for it. */
    synchronized List<Route> all() {
        if (all == null) {
            all = Stream.of(
                            new TopicRoutes(services).routes(),
                            new RecordRoutes(services).routes(),
                            new SendRoutes(new Sender(services.broker())).routes(),
                            new DelayedRoutes(services).routes(),
                            new DamagedRoutes(services).routes(),
                            new ClockRoutes(services).routes(),
                            new ClusterRoutes(services.broker()).routes(),
                            new StatusRoutes(services).routes())
                    .flatMap(List::stream)
                    .toList();
        }
        return all;
    }
}
