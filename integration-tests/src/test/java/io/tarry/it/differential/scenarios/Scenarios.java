package io.tarry.it.differential.scenarios;

import io.tarry.it.differential.Scenario;
import java.util.List;
import java.util.stream.Stream;

public final class Scenarios {
    public static final List<Scenario> ALL = Stream.of(
                    ClusterScenarios.ALL,
                    AccessScenarios.ALL,
                    ProduceScenarios.ALL,
                    FetchScenarios.ALL,
                    OffsetLookupScenarios.ALL,
                    TopicScenarios.ALL,
                    ConfigScenarios.ALL,
                    PartitionAdminScenarios.ALL,
                    ClassicGroupScenarios.ALL,
                    ConsumerGroupScenarios.ALL,
                    StreamsGroupScenarios.ALL,
                    ShareGroupScenarios.ALL,
                    CommittedOffsetScenarios.ALL,
                    TransactionScenarios.ALL)
            .flatMap(List::stream)
            .toList();

    private Scenarios() {}
}
