package io.tarry.store.memory;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.utils.Utils;

/**
 * Limits the heap of the state that clients create, and that the broker keeps until it is deleted or expires. All kinds
 * of state share one limit. No kind may take more than two thirds of it, so that one kind cannot starve the others.
 * Thread-safe.
 *
 * <p>The owner of each kind estimates its size, including the copy that a snapshot holds while it is being written.
 */
public final class StateBudget implements AutoCloseable {

    /** The kinds of state, which are counted separately. */
    public enum Kind {
        TOPICS("topics, their partitions and their settings", "Delete topics"),
        PRODUCERS("idempotent producers", "Reuse producers, lower producer.id.expiration.ms"),
        TRANSACTIONS("transactional ids and open transactions", "Reuse ids, commit more often"),
        GROUPS("groups, their members, offsets and settings", "Delete groups"),
        SHARE_GROUPS("the partitions of share groups", "Delete share groups or their offsets"),
        ACCESS("users, ACLs and quotas", "Delete some");

        private final String description;
        private final String remedy;

        Kind(String description, String remedy) {
            this.description = description;
            this.remedy = remedy;
        }
    }

    private record Owner(StateBudget scope, Kind kind, LongSupplier usedBytes) {}

    private final long limitBytes;
    private final List<Owner> owners;

    public StateBudget(long limitBytes) {
        this(limitBytes, new CopyOnWriteArrayList<>());
    }

    private StateBudget(long limitBytes, List<Owner> owners) {
        this.limitBytes = limitBytes;
        this.owners = owners;
    }

    /**
     * Returns a view of this budget for the state of one store. Closing the view stops counting what was registered
     * through it.
     */
    public StateBudget newScope() {
        return new StateBudget(limitBytes, owners);
    }

    @Override
    public void close() {
        owners.removeIf(owner -> owner.scope().equals(this));
    }

    /**
     * Estimates the heap that a string takes, if the state has {@code copies} copies of it and the snapshot has one
     * more.
     */
    public static long textCost(String text, int copies) {
        int encodedBytes = Utils.utf8Length(text);
        int bytesPerChar = encodedBytes == text.length() ? 1 : 2;
        return (long) copies * bytesPerChar * text.length() + encodedBytes;
    }

    /** Registers state that counts towards a kind. Any thread may call the supplier, and it must be quick. */
    public void register(Kind kind, LongSupplier usedBytes) {
        owners.add(new Owner(this, kind, usedBytes));
    }

    public long limitBytes() {
        return limitBytes;
    }

    public long usedBytes(Kind kind) {
        long bytes = 0;
        for (Owner owner : owners) {
            bytes += owner.kind() == kind ? owner.usedBytes().getAsLong() : 0;
        }
        return bytes;
    }

    /** Whether the kind may grow by {@code moreBytes}. Shrinking is always allowed. */
    public boolean hasRoom(Kind kind, long moreBytes) {
        return hasRoom(kind, moreBytes, 0);
    }

    private boolean hasRoom(Kind kind, long moreBytes, long reserveBytes) {
        long totalBytes = moreBytes - reserveBytes;
        for (Owner owner : owners) {
            totalBytes += owner.usedBytes().getAsLong();
        }
        return moreBytes <= 0 || (totalBytes <= limitBytes && isWithinOwnShare(kind, moreBytes - reserveBytes));
    }

    private boolean isWithinOwnShare(Kind kind, long moreBytes) {
        return usedBytes(kind) + moreBytes <= limitBytes / 3 * 2;
    }

    /** Throws the {@link #refusal} unless the kind may grow by {@code moreBytes}. */
    public void require(Kind kind, long moreBytes) {
        if (!hasRoom(kind, moreBytes)) {
            throw refusal(kind, moreBytes);
        }
    }

    /**
     * Like {@link #require}, but may exceed the limits by an eighth of the budget. Use it for changes that keep
     * existing state usable, such as a group's rebalance.
     */
    public void requireWithReserve(Kind kind, long moreBytes) {
        if (!hasRoom(kind, moreBytes, limitBytes / 8)) {
            throw refusal(kind, moreBytes);
        }
    }

    /**
     * Returns the error for a change that does not fit. It names the given kind if that would exceed its own share, and
     * otherwise the largest kind.
     */
    public PolicyViolationException refusal(Kind kind, long moreBytes) {
        Kind blamed = isWithinOwnShare(kind, moreBytes)
                ? Stream.of(Kind.values())
                        .max(Comparator.comparingLong(this::usedBytes))
                        .orElseThrow()
                : kind;
        return new PolicyViolationException(
                "The broker's heap has no room for this. It allows %d MiB of state, two thirds of that for one kind, and %s take %d MiB. %s, or %s."
                        .formatted(
                                limitBytes >> 20,
                                blamed.description,
                                usedBytes(blamed) >> 20,
                                blamed.remedy,
                                HeapLimits.RAISE_HEAP));
    }
}
