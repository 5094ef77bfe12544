package io.tarry.server.groups;

import io.tarry.coordinator.group.GroupServices;
import io.tarry.server.groups.GroupDescription.Member;
import io.tarry.server.ops.Futures;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.types.SchemaException;

/** Asks the coordinator for the members of a group, which each group protocol describes in its own way. */
record GroupMembers(GroupServices groups) {
    List<Member> of(String group, GroupType type) {
        List<String> ids = List.of(group);
        return switch (type) {
            case CONSUMER ->
                ofConsumerGroup(Futures.await(groups.admin()
                                .describeConsumer(GroupReader.context(ApiKeys.CONSUMER_GROUP_DESCRIBE), ids))
                        .get(0));
            case SHARE ->
                ofShareGroup(
                        Futures.await(groups.shares().describe(GroupReader.context(ApiKeys.SHARE_GROUP_DESCRIBE), ids))
                                .get(0));
            case STREAMS ->
                ofStreamsGroup(Futures.await(groups.streams()
                                .describe(
                                        GroupReader.context(ApiKeys.STREAMS_GROUP_DESCRIBE),
                                        ids,
                                        /* withTopologyDescription= */ false))
                        .get(0));
            case CLASSIC, UNKNOWN ->
                ofClassicGroup(
                        Futures.await(groups.admin().describeClassic(GroupReader.context(ApiKeys.DESCRIBE_GROUPS), ids))
                                .get(0));
        };
    }

    private static List<Member> ofConsumerGroup(ConsumerGroupDescribeResponseData.DescribedGroup group) {
        return group.members().stream()
                .map(member -> new Member(
                        member.memberId(),
                        member.clientId(),
                        member.clientHost(),
                        member.assignment().topicPartitions().stream()
                                .flatMap(topic -> partitionsOf(topic.topicName(), topic.partitions()))
                                .toList()))
                .toList();
    }

    private static List<Member> ofShareGroup(ShareGroupDescribeResponseData.DescribedGroup group) {
        return group.members().stream()
                .map(member -> new Member(
                        member.memberId(),
                        member.clientId(),
                        member.clientHost(),
                        member.assignment().topicPartitions().stream()
                                .flatMap(topic -> partitionsOf(topic.topicName(), topic.partitions()))
                                .toList()))
                .toList();
    }

    /** A task of Kafka Streams reads the partition of its own number, in each source topic of its subtopology. */
    private static List<Member> ofStreamsGroup(StreamsGroupDescribeResponseData.DescribedGroup group) {
        var sources = new HashMap<String, List<String>>();
        if (group.topology() != null && group.topology().subtopologies() != null) {
            group.topology()
                    .subtopologies()
                    .forEach(part -> sources.put(
                            part.subtopologyId(),
                            Stream.concat(
                                            part.sourceTopics().stream(),
                                            part.repartitionSourceTopics().stream()
                                                    .map(StreamsGroupDescribeResponseData.TopicInfo::name))
                                    .toList()));
        }
        return group.members().stream()
                .map(member -> new Member(
                        member.memberId(),
                        member.clientId(),
                        member.clientHost(),
                        member.assignment().activeTasks().stream()
                                .flatMap(tasks -> sources.getOrDefault(tasks.subtopologyId(), List.of()).stream()
                                        .flatMap(topic -> partitionsOf(topic, tasks.partitions())))
                                .toList()))
                .toList();
    }

    private static List<Member> ofClassicGroup(DescribeGroupsResponseData.DescribedGroup group) {
        boolean consumes = ConsumerProtocol.PROTOCOL_TYPE.equals(group.protocolType());
        return group.members().stream()
                .map(member -> new Member(
                        member.memberId(),
                        member.clientId(),
                        member.clientHost(),
                        consumes ? partitionsIn(member.memberAssignment()) : List.of()))
                .toList();
    }

    private static List<TopicPartition> partitionsIn(byte[] assignment) {
        try {
            return ConsumerProtocol.deserializeAssignment(ByteBuffer.wrap(assignment))
                    .partitions();
        } catch (SchemaException notAnAssignment) {
            // The bytes are empty during a rebalance. Otherwise they are whatever the group's leader sent, and need not
            // name any partition.
            return List.of();
        }
    }

    private static Stream<TopicPartition> partitionsOf(String topic, List<Integer> indexes) {
        return indexes.stream().map(index -> new TopicPartition(topic, index));
    }
}
