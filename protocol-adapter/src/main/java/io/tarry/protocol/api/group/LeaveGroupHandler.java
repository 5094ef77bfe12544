package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupMembership;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.LeaveGroupResponse;

/**
 * Removes members from a group. Before v3 a request names one member, whose error is the response's top-level error.
 */
record LeaveGroupHandler(GroupMembership membership) implements GroupHandler<LeaveGroupRequestData> {
    private static final short FIRST_VERSION_WITH_LIST = 3;

    @Override
    public ApiKeys key() {
        return ApiKeys.LEAVE_GROUP;
    }

    @Override
    public CompletableFuture<LeaveGroupResponseData> handle(
            Request<LeaveGroupRequestData> request, GroupRequestContext context) {
        LeaveGroupRequestData body = request.body();
        LeaveGroupRequestData leave = request.version() >= FIRST_VERSION_WITH_LIST
                ? body
                : new LeaveGroupRequestData()
                        .setGroupId(body.groupId())
                        .setMembers(List.of(new LeaveGroupRequestData.MemberIdentity().setMemberId(body.memberId())));
        return membership
                .leave(context, leave)
                .thenApply(left -> new LeaveGroupResponse(left, request.version()).data());
    }
}
