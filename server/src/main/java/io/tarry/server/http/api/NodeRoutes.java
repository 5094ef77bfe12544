package io.tarry.server.http.api;

import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.Route;
import io.tarry.server.http.route.RoutePermission;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.jspecify.annotations.Nullable;

/**
 * The routes that a node serves even while its shard is closed: the liveness probe, the metrics, its status and the console's
 * files.
 */
public final class NodeRoutes {
    private final NodeServices node;
    private final RecentFigures figures;
    private @Nullable NodeMetrics metrics;

    public NodeRoutes(NodeServices node, RecentFigures figures) {
        this.figures = figures;
        this.node = node;
    }

    public List<Route> routes() {
        return Stream.of(
                        List.of(
                                Route.get(
                                        "/health",
                                        RoutePermission.NOTHING,
                                        call -> HttpReply.of(Json.object().put("status", "up"))),
                                Route.get(
                                        "/metrics",
                                        RoutePermission.cluster(AclOperation.DESCRIBE),
                                        call -> metrics().scrape())),
                        new HealthRoutes(node, figures).routes(),
                        ConsoleRoutes.routes())
                .flatMap(List::stream)
                .toList();
    }

    /** Creates the metrics on first use, so that no Prometheus class is loaded before the first scrape. */
    private synchronized NodeMetrics metrics() {
        if (metrics == null) {
            metrics = new NodeMetrics(node);
        }
        return metrics;
    }
}
