package io.tarry.coordinator.group;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.utils.internals.BufferSupplier;

/** Lists, describes and deletes groups. A group that is named twice is answered once. Thread-safe. */
public final class GroupAdmin {
    private final Coordinator coordinator;

    GroupAdmin(Coordinator coordinator) {
        this.coordinator = coordinator;
    }

    public CompletableFuture<ListGroupsResponseData> list(Caller caller, ListGroupsRequestData request) {
        return coordinator.ask(groups -> groups.listGroups(caller, request));
    }

    public CompletableFuture<List<DescribeGroupsResponseData.DescribedGroup>> describeClassic(
            Caller caller, List<String> groupIds) {
        return coordinator.ask(groups -> groups.describeGroups(caller, distinct(groupIds)));
    }

    public CompletableFuture<List<ConsumerGroupDescribeResponseData.DescribedGroup>> describeConsumer(
            Caller caller, List<String> groupIds) {
        return coordinator.ask(groups -> groups.consumerGroupDescribe(caller, distinct(groupIds)));
    }

    /** Deletes groups that have no members, with their offsets. */
    public CompletableFuture<DeleteGroupsResponseData.DeletableGroupResultCollection> delete(
            Caller caller, List<String> groupIds) {
        return coordinator.ask(groups -> groups.deleteGroups(caller, distinct(groupIds), BufferSupplier.NO_CACHING));
    }

    private static List<String> distinct(List<String> groupIds) {
        return groupIds.stream().distinct().toList();
    }
}
