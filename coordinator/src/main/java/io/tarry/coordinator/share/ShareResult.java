package io.tarry.coordinator.share;

import io.tarry.coordinator.share.state.OffsetRange;
import io.tarry.store.file.MappingLease;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;

/** The result of a share request. One thread at a time fills it in. */
public final class ShareResult {
    private final int lockMs;
    private final Map<SharePartitionId, Part> parts = new LinkedHashMap<>();
    private final MappingLease lease = new MappingLease();

    /** A range of offsets that the member has acquired. */
    public record Acquired(long firstOffset, long lastOffset, int deliveries) {}

    /** The result for one partition. */
    public static final class Part {
        private final List<ByteBuffer> batches = new ArrayList<>();
        private final List<Acquired> acquired = new ArrayList<>();
        private int bytes;
        private ApiError fetchError = ApiError.NONE;
        private ApiError acknowledgeError = ApiError.NONE;

        /** The batches, which may also contain records that were not acquired. */
        public List<ByteBuffer> batches() {
            return batches;
        }

        public int bytes() {
            return bytes;
        }

        public List<Acquired> acquired() {
            return acquired;
        }

        public ApiError fetchError() {
            return fetchError;
        }

        public ApiError acknowledgeError() {
            return acknowledgeError;
        }

        void add(ByteBuffer batch) {
            batches.add(batch);
            bytes += batch.limit();
        }

        void add(OffsetRange range) {
            Acquired last = acquired.isEmpty() ? null : acquired.get(acquired.size() - 1);
            if (last != null && last.lastOffset() + 1 == range.first() && last.deliveries() == range.deliveries()) {
                acquired.set(
                        acquired.size() - 1, new Acquired(last.firstOffset(), range.end() - 1, range.deliveries()));
            } else {
                acquired.add(new Acquired(range.first(), range.end() - 1, range.deliveries()));
            }
        }

        void failFetch(Throwable failure) {
            fetchError = ApiError.fromThrowable(failure);
        }

        /** Takes back the acquired records, because this node may no longer lead the partition. */
        void withdraw() {
            batches.clear();
            acquired.clear();
            bytes = 0;
            failFetch(Errors.NOT_LEADER_OR_FOLLOWER.exception());
        }

        void failAcknowledgement(Throwable failure) {
            acknowledgeError = ApiError.fromThrowable(failure);
        }
    }

    ShareResult(int lockMs) {
        this.lockMs = lockMs;
    }

    /** How long the member's acquisition locks last. */
    public int lockMs() {
        return lockMs;
    }

    public Map<SharePartitionId, Part> parts() {
        return parts;
    }

    /** Keeps the batches mapped. The receiver closes it once they are sent. */
    public MappingLease lease() {
        return lease;
    }

    Part part(SharePartitionId id) {
        return parts.computeIfAbsent(id, unused -> new Part());
    }
}
