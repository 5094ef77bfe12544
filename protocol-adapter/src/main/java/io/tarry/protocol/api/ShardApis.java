package io.tarry.protocol.api;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.config.ConfigurableResources;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.protocol.api.access.AccessHandlers;
import io.tarry.protocol.api.access.AccessTable;
import io.tarry.protocol.api.admin.AdminHandlers;
import io.tarry.protocol.api.group.GroupHandlers;
import io.tarry.protocol.api.records.FetchHandler;
import io.tarry.protocol.api.records.ListOffsetsHandler;
import io.tarry.protocol.api.records.OffsetForLeaderEpochHandler;
import io.tarry.protocol.api.records.ProduceHandler;
import io.tarry.protocol.api.topic.CreatePartitionsHandler;
import io.tarry.protocol.api.topic.CreateTopicsHandler;
import io.tarry.protocol.api.topic.DeleteTopicsHandler;
import io.tarry.protocol.api.topic.DescribeClusterHandler;
import io.tarry.protocol.api.topic.DescribeTopicPartitionsHandler;
import io.tarry.protocol.api.topic.MetadataHandler;
import io.tarry.protocol.api.txn.TransactionHandlers;
import io.tarry.protocol.handler.ApiHandler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * One shard's handlers for every API that needs a log. The server advertises exactly these APIs, plus ApiVersions and
 * the SASL APIs. Immutable.
 */
public final class ShardApis {
    /** A shard that provides Kafka API handlers. */
    public interface Source {
        ShardApis apis();

        /** Whether the cluster has several shards. */
        boolean isOneOfSeveral();
    }

    private final Map<ApiKeys, ApiHandler<?>> byKey = new EnumMap<>(ApiKeys.class);

    /** {@code ofProcess} lists the kinds of configurable resource that belong to the process, such as its loggers. */
    public ShardApis(Broker broker, GroupServices groups, List<ConfigurableResources> ofProcess) {
        var handlers = new ArrayList<>(AdminHandlers.of(
                broker,
                Stream.concat(Stream.of(groups.settings()), ofProcess.stream()).toList()));
        Collections.addAll(
                handlers,
                new ProduceHandler(broker),
                new FetchHandler(broker),
                new ListOffsetsHandler(broker),
                new OffsetForLeaderEpochHandler(broker),
                new MetadataHandler(broker),
                new DescribeClusterHandler(broker),
                new DescribeTopicPartitionsHandler(broker),
                new CreateTopicsHandler(broker),
                new CreatePartitionsHandler(broker),
                new DeleteTopicsHandler(broker));
        handlers.addAll(GroupHandlers.of(broker, groups));
        handlers.addAll(TransactionHandlers.of(broker));
        handlers.addAll(AccessHandlers.of(broker.access()));
        if (broker.access().acls().areEnforced()) {
            handlers.replaceAll(new AccessTable(broker.access().acls(), broker.topics())::guard);
        }
        if (broker.cluster().isReplicated()) {
            handlers.replaceAll(handler -> new LeaderRoutingHandler<>(handler, broker.cluster(), broker.sharding()));
        }
        handlers.forEach(handler -> byKey.put(handler.key(), handler));
    }

    Collection<ApiHandler<?>> all() {
        return byKey.values();
    }

    @SuppressWarnings("unchecked") // The caller passes the key of its own request class.
    <Q extends ApiMessage> ApiHandler<Q> handlerOf(ApiKeys key) {
        return (ApiHandler<Q>) requireNonNull(byKey.get(key));
    }
}
