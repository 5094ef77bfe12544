package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.Caller;
import io.tarry.coordinator.group.Membership;
import io.tarry.protocol.Request;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.LeaveGroupResponse;

/** Removes members from a group. Before v3 there is one, and its error is the whole answer. */
record LeaveGroupHandler(Membership membership) implements GroupHandler<LeaveGroupRequestData> {
    private static final short FIRST_VERSION_WITH_LIST = 3;

    @Override
    public ApiKeys key() {
        return ApiKeys.LEAVE_GROUP;
    }

    @Override
    public CompletableFuture<LeaveGroupResponseData> handle(Request<LeaveGroupRequestData> request, Caller caller) {
        LeaveGroupRequestData body = request.body();
        LeaveGroupRequestData leave = request.version() >= FIRST_VERSION_WITH_LIST
                ? body
                : new LeaveGroupRequestData()
                        .setGroupId(body.groupId())
                        .setMembers(List.of(new LeaveGroupRequestData.MemberIdentity().setMemberId(body.memberId())));
        return membership
                .leave(caller, leave)
                .thenApply(left -> new LeaveGroupResponse(left, request.version()).data());
    }
}
