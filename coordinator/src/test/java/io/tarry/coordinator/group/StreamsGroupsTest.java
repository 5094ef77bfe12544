package io.tarry.coordinator.group;

import static io.tarry.coordinator.group.GroupTestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.coordinator.group.state.GroupRequestContext;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.errors.StreamsInvalidTopologyException;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StreamsGroupsTest {
    private static final GroupRequestContext CALLER =
            new GroupRequestContext("test", InetAddress.getLoopbackAddress(), 0, 0);

    @TempDir
    Path folder;

    private static StreamsGroupHeartbeatRequestData join(int repartitions) {
        var writing = new StreamsGroupHeartbeatRequestData.Subtopology()
                .setSubtopologyId("0")
                .setSourceTopics(List.of("source"))
                .setRepartitionSinkTopics(List.of("shuffled"));
        var reading = new StreamsGroupHeartbeatRequestData.Subtopology()
                .setSubtopologyId("1")
                .setRepartitionSourceTopics(List.of(new StreamsGroupHeartbeatRequestData.TopicInfo()
                        .setName("shuffled")
                        .setPartitions(repartitions)));
        return new StreamsGroupHeartbeatRequestData()
                .setGroupId("app")
                .setMemberId("a")
                .setProcessId("process")
                .setRebalanceTimeoutMs(1000)
                .setTopology(
                        new StreamsGroupHeartbeatRequestData.Topology().setSubtopologies(List.of(writing, reading)))
                .setActiveTasks(List.of())
                .setStandbyTasks(List.of())
                .setWarmupTasks(List.of());
    }

    @Test
    void memberIsToldWhyAnInternalTopicCannotBeCreated() {
        try (var node = new GroupTestNode(folder, "max.partitions=10")) {
            node.createTopic("source", 1);

            assertThat(get(node.groups().streams().heartbeat(CALLER, join(10))).status())
                    .anySatisfy(status -> assertThat(status.statusDetail())
                            .contains("shuffled could not be created", "max.partitions"));
        }
    }

    @Test
    void topologyThatAsksForTooManyTasksIsRefusedBeforeAnyIsMade() {
        try (var node = new GroupTestNode(folder)) {
            assertThatThrownBy(() -> node.groups().streams().heartbeat(CALLER, join(Integer.MAX_VALUE)))
                    .isInstanceOf(StreamsInvalidTopologyException.class);
            assertThat(node.groupIds()).isEmpty();
        }
    }
}
