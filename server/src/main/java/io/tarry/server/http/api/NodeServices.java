package io.tarry.server.http.api;

import io.tarry.broker.access.AccessView;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.node.NodeShards;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.relay.status.RelayCounters;
import java.util.function.Supplier;

/**
 * The parts of a node that the HTTP API uses, and that survive when the node reopens its shard.
 *
 * @param access supplies the users and ACLs of an open shard, or of the last one that was open
 */
public record NodeServices(
        NodeResources resources,
        TrafficCounters traffic,
        RelayCounters relay,
        Supplier<AccessView> access,
        NodeShards<? extends ShardRoutes.Source> shards) {}
