package io.tarry.protocol.api.access;

import static io.tarry.protocol.api.access.AccessRules.amending;
import static io.tarry.protocol.api.access.AccessRules.each;
import static io.tarry.protocol.api.access.AccessRules.inHandler;
import static io.tarry.protocol.api.access.AccessRules.listing;
import static io.tarry.protocol.api.access.AccessRules.onCluster;
import static io.tarry.protocol.api.access.AccessRules.whole;
import static io.tarry.protocol.api.access.AccessRules.wholeForAll;
import static io.tarry.protocol.api.access.RequiredPermission.cluster;
import static io.tarry.protocol.api.access.RequiredPermission.group;
import static io.tarry.protocol.api.access.RequiredPermission.topic;
import static io.tarry.protocol.api.access.RequiredPermission.transactionalId;
import static org.apache.kafka.common.acl.AclOperation.ALTER;
import static org.apache.kafka.common.acl.AclOperation.ALTER_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;

import io.tarry.broker.access.Acls;
import io.tarry.broker.access.Permissions;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.group.StreamsGroups;
import io.tarry.protocol.handler.ApiHandler;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/**
 * The permissions that each API requires, as in Kafka. A new API needs a row here, or a broker with ACLs enabled fails
 * to start. Only ApiVersions and the two SASL APIs have no row, because they come before a login.
 */
public final class AccessTable {
    private final Map<ApiKeys, AccessRule<?>> rows = new EnumMap<>(ApiKeys.class);
    private final Acls acls;
    private final Topics topics;

    public AccessTable(Acls acls, Topics topics) {
        this.acls = acls;
        this.topics = topics;
        records();
        topics();
        groups();
        offsets();
        shareGroups();
        transactions();
        settings();
        administration();
    }

    /**
     * Delayed records and cancels need no rule of their own, because they are produced to their real topic like any
     * other record.
     */
    private void records() {
        row(
                new ProduceRequestData(),
                whole(transactionalId(WRITE), ProduceRequestData::transactionalId),
                each(
                        topic(WRITE),
                        ProduceRequestData::topicData,
                        asked -> nameOf(asked.topicId(), asked.name()),
                        ProduceResponseData::responses));
        row(new FetchRequestData(), inHandler()); // READ on each topic, at every fetch of a session.
        row(
                new ListOffsetsRequestData(),
                each(
                        topic(DESCRIBE),
                        ListOffsetsRequestData::topics,
                        asked -> asked.name(),
                        ListOffsetsResponseData::topics));
        row(
                new OffsetForLeaderEpochRequestData(),
                each(
                        topic(DESCRIBE).orOnCluster(AclOperation.CLUSTER_ACTION),
                        OffsetForLeaderEpochRequestData::topics,
                        asked -> asked.topic(),
                        OffsetForLeaderEpochResponseData::topics));
        row(
                new DeleteRecordsRequestData(),
                each(
                        topic(DELETE),
                        DeleteRecordsRequestData::topics,
                        asked -> asked.name(),
                        DeleteRecordsResponseData::topics));
        row(
                new DescribeProducersRequestData(),
                amending(SpecialAccessRules::explainRefusedProducers),
                each(
                        topic(READ),
                        DescribeProducersRequestData::topics,
                        asked -> asked.name(),
                        DescribeProducersResponseData::topics));
    }

    private void topics() {
        row(new MetadataRequestData(), inHandler()); // DESCRIBE on each topic, and CREATE for one that it would create.
        row(new DescribeTopicPartitionsRequestData(), inHandler()); // DESCRIBE on each topic.
        row(
                new CreateTopicsRequestData(),
                each(
                        topic(CREATE).orOnCluster(CREATE),
                        CreateTopicsRequestData::topics,
                        asked -> asked.name(),
                        CreateTopicsResponseData::topics),
                amending(SpecialAccessRules::hideSettingsOfNewTopics));
        row(
                new CreatePartitionsRequestData(),
                each(
                        topic(ALTER),
                        CreatePartitionsRequestData::topics,
                        asked -> asked.name(),
                        CreatePartitionsResponseData::results));
        row(
                new DeleteTopicsRequestData(),
                amending(SpecialAccessRules::explainRefusedDeletions),
                each(
                        topic(DELETE).orOnCluster(DELETE),
                        DeleteTopicsRequestData::topicNames,
                        name -> name,
                        DeleteTopicsResponseData::responses),
                each(
                        topic(DELETE).orOnCluster(DELETE),
                        DeleteTopicsRequestData::topics,
                        asked -> nameOf(asked.topicId(), asked.name()),
                        DeleteTopicsResponseData::responses));
    }

    private void groups() {
        row(new FindCoordinatorRequestData(), SpecialAccessRules::findCoordinator);
        row(new JoinGroupRequestData(), whole(group(READ), JoinGroupRequestData::groupId));
        row(new SyncGroupRequestData(), whole(group(READ), SyncGroupRequestData::groupId));
        row(new HeartbeatRequestData(), whole(group(READ), HeartbeatRequestData::groupId));
        row(new LeaveGroupRequestData(), whole(group(READ), LeaveGroupRequestData::groupId));
        row(
                new ConsumerGroupHeartbeatRequestData(),
                whole(group(READ), ConsumerGroupHeartbeatRequestData::groupId),
                wholeForAll(
                        topic(DESCRIBE),
                        body -> Stream.ofNullable(body.subscribedTopicNames()).flatMap(List::stream)));
        row(
                new StreamsGroupHeartbeatRequestData(),
                whole(group(READ), StreamsGroupHeartbeatRequestData::groupId),
                wholeForAll(
                        topic(DESCRIBE),
                        body -> Stream.ofNullable(body.topology()).flatMap(StreamsGroups::topicsOf)));
        row(
                new ListGroupsRequestData(),
                listing(
                        group(DESCRIBE).orOnCluster(DESCRIBE),
                        ListGroupsResponseData::groups,
                        listed -> listed.groupId()));
        row(
                new DescribeGroupsRequestData(),
                each(group(DESCRIBE), DescribeGroupsRequestData::groups, id -> id, DescribeGroupsResponseData::groups));
        row(
                new ConsumerGroupDescribeRequestData(),
                each(
                        group(DESCRIBE),
                        ConsumerGroupDescribeRequestData::groupIds,
                        id -> id,
                        ConsumerGroupDescribeResponseData::groups),
                amending(SpecialAccessRules::hideConsumerGroupsWithUnauthorizedTopics));
        row(
                new StreamsGroupDescribeRequestData(),
                each(
                        group(DESCRIBE),
                        StreamsGroupDescribeRequestData::groupIds,
                        id -> id,
                        StreamsGroupDescribeResponseData::groups),
                amending(SpecialAccessRules::hideStreamsGroupsWithUnauthorizedTopics));
        row(
                new DeleteGroupsRequestData(),
                each(group(DELETE), DeleteGroupsRequestData::groupsNames, id -> id, DeleteGroupsResponseData::results));
    }

    private void offsets() {
        row(
                new OffsetCommitRequestData(),
                whole(group(READ), OffsetCommitRequestData::groupId),
                each(
                        topic(READ),
                        OffsetCommitRequestData::topics,
                        asked -> nameOf(asked.topicId(), asked.name()),
                        OffsetCommitResponseData::topics));
        row(
                new TxnOffsetCommitRequestData(),
                whole(transactionalId(WRITE), TxnOffsetCommitRequestData::transactionalId),
                whole(group(READ), TxnOffsetCommitRequestData::groupId),
                each(
                        topic(READ),
                        TxnOffsetCommitRequestData::topics,
                        asked -> nameOf(asked.topicId(), asked.name()),
                        TxnOffsetCommitResponseData::topics));
        row(new OffsetFetchRequestData(), inHandler()); // DESCRIBE on each group and on each topic.
        row(
                new OffsetDeleteRequestData(),
                whole(group(DELETE), OffsetDeleteRequestData::groupId),
                inHandler()); // READ on each topic.
    }

    private void shareGroups() {
        row(
                new ShareGroupHeartbeatRequestData(),
                whole(group(READ), ShareGroupHeartbeatRequestData::groupId),
                wholeForAll(
                        topic(DESCRIBE),
                        body -> Stream.ofNullable(body.subscribedTopicNames()).flatMap(List::stream)));
        row(
                new ShareGroupDescribeRequestData(),
                each(
                        group(DESCRIBE),
                        ShareGroupDescribeRequestData::groupIds,
                        id -> id,
                        ShareGroupDescribeResponseData::groups),
                amending(SpecialAccessRules::hideShareGroupsWithUnauthorizedTopics));
        // Both need READ on each topic, at every request of a session.
        row(new ShareFetchRequestData(), whole(group(READ), ShareFetchRequestData::groupId), inHandler());
        row(new ShareAcknowledgeRequestData(), whole(group(READ), ShareAcknowledgeRequestData::groupId), inHandler());
        row(
                new DescribeShareGroupOffsetsRequestData(),
                each(
                        group(DESCRIBE),
                        DescribeShareGroupOffsetsRequestData::groups,
                        asked -> asked.groupId(),
                        DescribeShareGroupOffsetsResponseData::groups),
                ShareOffsetRules::describe);
        row(
                new AlterShareGroupOffsetsRequestData(),
                whole(group(READ), AlterShareGroupOffsetsRequestData::groupId),
                ShareOffsetRules::alter);
        row(
                new DeleteShareGroupOffsetsRequestData(),
                whole(group(DELETE), DeleteShareGroupOffsetsRequestData::groupId),
                ShareOffsetRules::delete);
    }

    private void transactions() {
        row(
                new InitProducerIdRequestData(),
                whole(transactionalId(WRITE), InitProducerIdRequestData::transactionalId),
                SpecialAccessRules::idempotentProducer);
        row(
                new AddPartitionsToTxnRequestData(),
                whole(transactionalId(WRITE), AddPartitionsToTxnRequestData::v3AndBelowTransactionalId),
                inHandler()); // WRITE on all its topics.
        row(
                new AddOffsetsToTxnRequestData(),
                whole(transactionalId(WRITE), AddOffsetsToTxnRequestData::transactionalId),
                whole(group(READ), AddOffsetsToTxnRequestData::groupId));
        row(new EndTxnRequestData(), whole(transactionalId(WRITE), EndTxnRequestData::transactionalId));
        row(
                new ListTransactionsRequestData(),
                listing(
                        transactionalId(DESCRIBE),
                        ListTransactionsResponseData::transactionStates,
                        listed -> listed.transactionalId()));
        row(
                new DescribeTransactionsRequestData(),
                each(
                        transactionalId(DESCRIBE),
                        DescribeTransactionsRequestData::transactionalIds,
                        id -> id,
                        DescribeTransactionsResponseData::transactionStates),
                amending(SpecialAccessRules::hideUnauthorizedTopicsOfTransactions));
    }

    private void settings() {
        row(
                new DescribeConfigsRequestData(),
                eachResource(
                        DESCRIBE_CONFIGS,
                        DescribeConfigsRequestData::resources,
                        asked -> resource(asked.resourceType(), asked.resourceName()),
                        DescribeConfigsResponseData::results));
        row(
                new AlterConfigsRequestData(),
                eachResource(
                        ALTER_CONFIGS,
                        AlterConfigsRequestData::resources,
                        asked -> resource(asked.resourceType(), asked.resourceName()),
                        AlterConfigsResponseData::responses));
        row(
                new IncrementalAlterConfigsRequestData(),
                eachResource(
                        ALTER_CONFIGS,
                        IncrementalAlterConfigsRequestData::resources,
                        asked -> resource(asked.resourceType(), asked.resourceName()),
                        IncrementalAlterConfigsResponseData::responses));
        row(new ListConfigResourcesRequestData(), onCluster(DESCRIBE_CONFIGS));
        row(new DescribeClientQuotasRequestData(), onCluster(DESCRIBE_CONFIGS));
        row(new AlterClientQuotasRequestData(), onCluster(ALTER_CONFIGS));
    }

    private void administration() {
        row(
                new DescribeClusterRequestData(),
                inHandler()); // No permission, except DESCRIBE on the cluster to get the authorized operations.
        row(new DescribeLogDirsRequestData(), onCluster(DESCRIBE));
        row(new AlterReplicaLogDirsRequestData(), onCluster(ALTER));
        row(new DescribeQuorumRequestData(), onCluster(DESCRIBE));
        row(new ElectLeadersRequestData(), onCluster(ALTER));
        row(new ListPartitionReassignmentsRequestData(), onCluster(DESCRIBE));
        row(new AlterPartitionReassignmentsRequestData(), onCluster(ALTER));
        row(new DescribeAclsRequestData(), onCluster(DESCRIBE));
        row(new CreateAclsRequestData(), onCluster(ALTER));
        row(new DeleteAclsRequestData(), onCluster(ALTER));
        row(new DescribeUserScramCredentialsRequestData(), onCluster(DESCRIBE));
        row(new AlterUserScramCredentialsRequestData(), onCluster(ALTER));
    }

    /** Adds the rules of one API, which are applied in order. The request object only identifies the API. */
    @SafeVarargs
    private <Q extends ApiMessage> void row(Q request, AccessRule<Q> first, AccessRule<Q>... later) {
        AccessRule<Q> all = first;
        for (AccessRule<Q> rule : later) {
            all = all.and(rule);
        }
        rows.put(ApiKeys.forId(request.apiKey()), all);
    }

    /**
     * Returns the name of a topic that a request identifies by id or by name, depending on its version. Returns null
     * for an unknown id.
     */
    private @Nullable String nameOf(Uuid id, @Nullable String name) {
        if (id.equals(Uuid.ZERO_UUID)) {
            return name;
        }
        Topic topic = topics.withId(id);
        return topic == null ? null : topic.name();
    }

    private static ConfigResource resource(byte type, String name) {
        return new ConfigResource(ConfigResource.Type.forId(type), name);
    }

    /** Checks each config resource. Resources other than topics and groups need the permission on the cluster. */
    private static <Q extends ApiMessage, I, A extends ApiMessage, R> AccessRule<Q> eachResource(
            AclOperation operation,
            Function<Q, Collection<I>> items,
            Function<I, ConfigResource> resource,
            Function<A, Collection<R>> answers) {
        BiPredicate<I, ConfigResource.Type> is =
                (item, type) -> resource.apply(item).type() == type;
        return each(
                        topic(operation),
                        items,
                        item -> is.test(item, ConfigResource.Type.TOPIC)
                                ? resource.apply(item).name()
                                : null,
                        answers)
                .and(each(
                        group(operation),
                        items,
                        item -> is.test(item, ConfigResource.Type.GROUP)
                                ? resource.apply(item).name()
                                : null,
                        answers))
                .and(each(
                        cluster(operation),
                        items,
                        item -> is.test(item, ConfigResource.Type.TOPIC) || is.test(item, ConfigResource.Type.GROUP)
                                ? null
                                : Permissions.CLUSTER_NAME,
                        answers));
    }

    /** Wraps a handler in the rules of its API. */
    public <Q extends ApiMessage> ApiHandler<Q> guard(ApiHandler<Q> handler) {
        @SuppressWarnings("unchecked") // Each row is stored under the API key of its own request class.
        var rule = (AccessRule<Q>) rows.get(handler.key());
        if (rule == null) {
            throw new IllegalStateException(handler.key().name + " has no row in the AccessTable. Add one.");
        }
        return new AuthorizingHandler<>(handler, rule, acls);
    }
}
