package io.tarry.coordinator.group;

import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.state.GroupRequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.utils.internals.BufferSupplier;

/** Lists, describes and deletes groups. A group that is named twice appears once in the result. Thread-safe. */
public final class GroupAdmin {
    private final CoordinatorThread coordinator;

    GroupAdmin(CoordinatorThread coordinator) {
        this.coordinator = coordinator;
    }

    public CompletableFuture<ListGroupsResponseData> list(GroupRequestContext context, ListGroupsRequestData request) {
        return coordinator.call(groups -> groups.listGroups(context, request));
    }

    public CompletableFuture<List<DescribeGroupsResponseData.DescribedGroup>> describeClassic(
            GroupRequestContext context, List<String> groupIds) {
        return coordinator.call(groups -> groups.describeGroups(context, distinct(groupIds)));
    }

    public CompletableFuture<List<ConsumerGroupDescribeResponseData.DescribedGroup>> describeConsumer(
            GroupRequestContext context, List<String> groupIds) {
        return coordinator.call(groups -> groups.consumerGroupDescribe(context, distinct(groupIds)));
    }

    /** Deletes groups that have no members, with their offsets. */
    public CompletableFuture<DeleteGroupsResponseData.DeletableGroupResultCollection> delete(
            GroupRequestContext context, List<String> groupIds) {
        return coordinator.call(groups -> groups.deleteGroups(context, distinct(groupIds), BufferSupplier.NO_CACHING));
    }

    private static List<String> distinct(List<String> groupIds) {
        return groupIds.stream().distinct().toList();
    }
}
