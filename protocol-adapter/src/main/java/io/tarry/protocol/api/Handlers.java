package io.tarry.protocol.api;

import io.tarry.broker.Broker;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.ApiRegistry;
import java.util.List;

/** The list of APIs. What is here is what clients are told about. */
public final class Handlers {
    private Handlers() {}

    public static ApiRegistry of(Broker broker) {
        List<ApiHandler<?>> handlers = List.of(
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
        return new ApiRegistry(broker.store().clusterId(), broker.config().nodeId(), handlers);
    }
}
