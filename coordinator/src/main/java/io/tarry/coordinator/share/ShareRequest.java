package io.tarry.coordinator.share;

import io.tarry.broker.access.Permissions;
import io.tarry.coordinator.share.state.Acknowledgement;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.requests.ShareRequestMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The fields that ShareFetch and ShareAcknowledge have in common.
 *
 * @param epoch 0 opens the member's session, -1 closes it, and other values number its requests
 * @param renews whether the acknowledgements may renew locks
 */
public record ShareRequest(
        Permissions permissions,
        String groupId,
        String memberId,
        int epoch,
        boolean renews,
        Map<SharePartitionId, List<Acknowledgement.Sent>> acknowledgements) {
    private static final int MAX_GROUP_ID_CHARS = 1024;

    /** Kafka's limit. */
    private static final int MAX_MEMBER_ID_CHARS = 36;

    /** Throws {@link InvalidRequestException} if the group id or member id is missing or too long. */
    public static ShareRequest of(
            Permissions permissions,
            @Nullable String groupId,
            @Nullable String memberId,
            int epoch,
            boolean renews,
            Map<SharePartitionId, List<Acknowledgement.Sent>> acknowledgements) {
        if (groupId == null || groupId.length() > MAX_GROUP_ID_CHARS) {
            throw new InvalidRequestException("Give a group id of at most " + MAX_GROUP_ID_CHARS + " characters.");
        }
        return new ShareRequest(permissions, groupId, checkMemberId(memberId), epoch, renews, acknowledgements);
    }

    public static String checkMemberId(@Nullable String memberId) {
        if (memberId == null || memberId.isEmpty() || memberId.length() > MAX_MEMBER_ID_CHARS) {
            throw new InvalidRequestException("Give a member id of 1 to " + MAX_MEMBER_ID_CHARS + " characters.");
        }
        return memberId;
    }

    boolean opensSession() {
        return epoch == ShareRequestMetadata.INITIAL_EPOCH;
    }

    boolean closesSession() {
        return epoch == ShareRequestMetadata.FINAL_EPOCH;
    }
}
