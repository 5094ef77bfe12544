package io.tarry.protocol.api;

import io.tarry.broker.node.ShardHandle;
import io.tarry.protocol.api.group.GroupHandlers;
import io.tarry.protocol.api.txn.TransactionHandlers;
import io.tarry.protocol.connection.LoginHandlers;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.handler.Features;
import java.util.List;
import java.util.stream.Stream;

/** Makes the list of APIs that a node serves for as long as its process runs. */
public final class NodeApis {
    private NodeApis() {}

    /** For a node on its own. It never replaces its shard, so its requests go straight to that shard's handlers. */
    public static ApiRegistry ofSingleNode(String clusterId, int nodeId, ShardApis shard) {
        return registry(clusterId, nodeId, shard.all().stream());
    }

    /**
     * For a member of a cluster. Each request enters whichever shard is open when it starts.
     *
     * @param first the handlers of any shard, to tell the APIs and their versions by
     */
    public static ApiRegistry ofMember(
            String clusterId, int nodeId, ShardApis first, ShardHandle<? extends ShardApis.Source> shards) {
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
