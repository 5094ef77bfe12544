package io.tarry.server.http.api;

import io.tarry.server.http.route.Route;
import io.tarry.server.ops.RecordSender;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes that need a log, for one shard. Thread-safe. */
public final class ShardRoutes {
    /** A shard, as the HTTP API sees it. */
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

    /** The list is made for the first caller, so that a start does not pay for it. */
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
