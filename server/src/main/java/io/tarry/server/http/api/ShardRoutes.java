package io.tarry.server.http.api;

import io.tarry.server.http.route.Route;
import io.tarry.server.ops.RecordSender;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes that need an open shard. There is one instance for each shard. Thread-safe. */
public final class ShardRoutes {
    /** The part of a shard that the HTTP API uses. */
    public interface Source {
        ShardRoutes routes();
    }

    private final ShardServices services;
    private @Nullable List<Route> all;

    public ShardRoutes(ShardServices services) {
        this.services = services;
    }

    ShardServices services() {
        return services;
    }

    /** Returns all the routes. The list is built on first use, to keep it out of the start-up time. */
    public synchronized List<Route> all() {
        if (all == null) {
            all = Stream.of(
                            new TopicRoutes(services).routes(),
                            new RecordRoutes(services).routes(),
                            new SendRoutes(new RecordSender(services.broker())).routes(),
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
