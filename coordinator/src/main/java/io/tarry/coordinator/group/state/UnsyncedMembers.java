package io.tarry.coordinator.group.state;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import io.tarry.store.env.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Counts the heap of classic group members that have joined but have no assignment yet. The coordinator writes no
 * record for a member until it is assigned, so {@link GroupRecords} cannot count these. Thread-safe.
 */
public final class UnsyncedMembers {
    private static final long MEMBER_HEAP_BYTES = 4096;

    private record MemberKey(String groupId, String memberId) {}

    /** {@code keptFor} is the longest that the coordinator keeps such a member. */
    private record Joined(long heapBytes, Duration keptFor) {}

    private final AtomicLong heapBytes = new AtomicLong();
    private final Clock clock;
    private @Nullable Cache<MemberKey, Joined> joined;

    public UnsyncedMembers(Clock clock) {
        this.clock = clock;
    }

    static long subscriptionBytes(JoinGroupRequestData join) {
        return join.protocols().stream()
                .mapToLong(protocol -> (long) protocol.name().length() + protocol.metadata().length)
                .sum();
    }

    /** Estimates a joining member's heap. The fixed part covers its ids, which have at most 1,024 characters each. */
    static long heapBytes(JoinGroupRequestData join) {
        return MEMBER_HEAP_BYTES
                + 64L * join.protocols().size()
                + GroupRecords.CLASSIC_GROUP_HEAP_FACTOR * subscriptionBytes(join);
    }

    public long heapBytes() {
        return heapBytes.get();
    }

    /** Stops counting the members that the coordinator must have timed out by now. */
    public void forgetExpired() {
        joined().cleanUp();
    }

    /**
     * Counts a member while its join request is pending, and afterwards if the group has accepted it or given it a
     * member id.
     */
    public CompletableFuture<JoinGroupResponseData> track(
            JoinGroupRequestData join, CompletableFuture<JoinGroupResponseData> answer) {
        long bytes = heapBytes(join);
        heapBytes.addAndGet(bytes);
        return answer.whenComplete((response, failure) -> {
            Errors error = response == null ? Errors.UNKNOWN_SERVER_ERROR : Errors.forCode(response.errorCode());
            if (error == Errors.NONE || error == Errors.MEMBER_ID_REQUIRED) {
                var member = new Joined(
                        error == Errors.NONE ? bytes : MEMBER_HEAP_BYTES,
                        Duration.ofMillis(Math.max(Math.max(join.sessionTimeoutMs(), join.rebalanceTimeoutMs()), 0)));
                heapBytes.addAndGet(member.heapBytes());
                joined().put(new MemberKey(join.groupId(), response.memberId()), member);
            }
            heapBytes.addAndGet(-bytes);
        });
    }

    /** Stops counting a member, because it has been written to the log or has left the group. */
    public void forget(String groupId, String memberId) {
        joined().invalidate(new MemberKey(groupId, memberId));
    }

    /** The cache is built at the first join, so that startup does not load its classes. */
    private synchronized Cache<MemberKey, Joined> joined() {
        if (joined == null) {
            joined = Caffeine.newBuilder()
                    .ticker(clock::monotonicNs)
                    .executor(Runnable::run)
                    .expireAfter(Expiry.<MemberKey, Joined>writing((key, member) -> member.keptFor()))
                    .removalListener((key, member, cause) ->
                            heapBytes.addAndGet(-requireNonNull(member).heapBytes()))
                    .build();
        }
        return joined;
    }
}
