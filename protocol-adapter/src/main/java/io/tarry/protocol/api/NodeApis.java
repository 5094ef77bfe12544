package io.tarry.protocol.api;

import io.tarry.broker.node.NodeShards;
import io.tarry.protocol.api.group.GroupHandlers;
import io.tarry.protocol.api.txn.TransactionHandlers;
import io.tarry.protocol.connection.LoginHandlers;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.handler.Features;
import java.util.List;
import java.util.stream.Stream;

/** Builds the {@link ApiRegistry} that a node uses for the lifetime of its process. */
public final class NodeApis {
    private NodeApis() {}

    /**
     * Builds the registry of a standalone node. Such a node never replaces its shard, so requests go straight to the
     * shard's handlers.
     */
    public static ApiRegistry ofSingleNode(String clusterId, int nodeId, ShardApis shard) {
        return registry(clusterId, nodeId, shard.all().stream());
    }

    /**
     * Builds the registry of a cluster member. Each request goes to one of the shards that are open when it starts.
     *
     * @param first the handlers of any shard, used only to list the APIs and their versions
     */
    public static ApiRegistry ofMember(
            String clusterId, int nodeId, ShardApis first, NodeShards<? extends ShardApis.Source> shards) {
        return registry(
                clusterId, nodeId, first.all().stream().map(handler -> ShardEntryHandler.like(handler, shards)));
    }

    private static ApiRegistry registry(String clusterId, int nodeId, Stream<? extends ApiHandler<?>> ofShard) {
        List<ApiHandler<?>> handlers = Stream.<ApiHandler<?>>concat(ofShard, LoginHandlers.all().stream())
                .toList();
        var features = new Features(
                /* epoch= */ 0,
                Stream.concat(GroupHandlers.FEATURES.stream(), Stream.of(TransactionHandlers.FEATURE))
                        .toList());
        return new ApiRegistry(clusterId, nodeId, features, handlers);
    }
}
