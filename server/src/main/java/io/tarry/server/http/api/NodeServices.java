package io.tarry.server.http.api;

import io.tarry.broker.access.AccessView;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.node.ShardHandle;
import io.tarry.protocol.connection.TrafficCounters;
import java.util.function.Supplier;

/**
 * The parts of a node that the HTTP API uses, and that stay when the node opens its log again.
 *
 * @param access gives the users and rules of the shard that is open, or was open last
 */
public record NodeServices(
        NodeResources resources,
        TrafficCounters traffic,
        Supplier<AccessView> access,
        ShardHandle<? extends ShardRoutes.Source> shards) {}
