package io.tarry.protocol.api;

import io.tarry.broker.Broker;
import io.tarry.coordinator.group.Groups;
import io.tarry.protocol.ApiRegistry;
import io.tarry.protocol.Features;
import io.tarry.protocol.LoginHandlers;
import io.tarry.protocol.api.access.AccessHandlers;
import io.tarry.protocol.api.access.AccessTable;
import io.tarry.protocol.api.admin.AdminHandlers;
import io.tarry.protocol.api.group.GroupHandlers;
import io.tarry.protocol.api.txn.TransactionHandlers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** The list of APIs. What is here is what clients are told about. */
public final class Handlers {
    private Handlers() {}

    public static ApiRegistry of(Broker broker, Groups groups) {
        int nodeId = broker.config().nodeId();
        var handlers = new ArrayList<>(AdminHandlers.of(broker, List.of(groups.settings())));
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
        handlers.addAll(
                GroupHandlers.of(broker.cluster(), groups, broker.access().quotas()));
        handlers.addAll(TransactionHandlers.of(broker));
        handlers.addAll(AccessHandlers.of(broker.access()));
        if (broker.access().acls().areEnforced()) {
            handlers.replaceAll(new AccessTable(broker.access().acls(), broker.topics())::guard);
        }
        if (broker.cluster().isReplicated()) {
            handlers.replaceAll(handler -> new Routed<>(handler, broker));
        }
        handlers.addAll(LoginHandlers.all());
        var features = new Features(
                /* epoch= */ 0,
                Stream.concat(GroupHandlers.FEATURES.stream(), Stream.of(TransactionHandlers.FEATURE))
                        .toList());
        return new ApiRegistry(broker.store().clusterId(), nodeId, features, handlers);
    }
}
