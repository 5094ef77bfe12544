package io.tarry.protocol.api;

import io.tarry.broker.Broker;
import io.tarry.coordinator.group.Groups;
import io.tarry.protocol.ApiRegistry;
import io.tarry.protocol.Features;
import io.tarry.protocol.api.admin.AdminHandlers;
import io.tarry.protocol.api.group.GroupHandlers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The list of APIs. What is here is what clients are told about. */
public final class Handlers {
    private Handlers() {}

    public static ApiRegistry of(Broker broker, Groups groups) {
        int nodeId = broker.config().nodeId();
        var handlers = new ArrayList<>(AdminHandlers.of(broker, List.of(groups.settings())));
        Collections.addAll(
                handlers,
                new ProduceHandler(broker),
                new InitProducerIdHandler(broker),
                new FetchHandler(broker),
                new ListOffsetsHandler(broker),
                new OffsetForLeaderEpochHandler(broker),
                new MetadataHandler(broker),
                new DescribeClusterHandler(broker),
                new DescribeTopicPartitionsHandler(broker),
                new CreateTopicsHandler(broker),
                new CreatePartitionsHandler(broker),
                new DeleteTopicsHandler(broker));
        handlers.addAll(GroupHandlers.of(nodeId, groups));
        var features = new Features(/* epoch= */ 0, List.of(GroupHandlers.FEATURE));
        return new ApiRegistry(broker.store().clusterId(), nodeId, features, handlers);
    }
}
