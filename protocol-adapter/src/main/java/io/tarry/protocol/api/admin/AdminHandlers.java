package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.config.ConfigurableResources;
import io.tarry.protocol.handler.ApiHandler;
import java.util.List;
import java.util.stream.Stream;

/** Lists the handlers of the administrative APIs. */
public final class AdminHandlers {
    private AdminHandlers() {}

    /** {@code more} lists the kinds of configurable resource from outside the broker module, such as groups. */
    public static List<ApiHandler<?>> of(Broker broker, List<ConfigurableResources> more) {
        var resources = new ConfigResourceTypes(
                Stream.concat(broker.configurables().stream(), more.stream()).toList());
        return List.of(
                new DescribeConfigsHandler(resources, broker.env().heap()),
                new AlterConfigsHandler(resources),
                new IncrementalAlterConfigsHandler(resources),
                new ListConfigResourcesHandler(resources),
                new DeleteRecordsHandler(broker),
                new DescribeLogDirsHandler(broker),
                new AlterReplicaLogDirsHandler(broker),
                new DescribeQuorumHandler(broker),
                new DescribeProducersHandler(broker),
                new ElectLeadersHandler(broker),
                new AlterPartitionReassignmentsHandler(broker),
                new ListPartitionReassignmentsHandler());
    }
}
