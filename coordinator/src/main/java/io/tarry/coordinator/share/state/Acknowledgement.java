package io.tarry.coordinator.share.state;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.errors.InvalidRequestException;

/** A member's acknowledgement of a range of offsets. */
public record Acknowledgement(long first, long end, AcknowledgeType type) {
    /** The acknowledgement type for an offset that has no record. */
    private static final byte GAP = 0;

    /**
     * A range as the client sends it.
     *
     * @param types one type for all the offsets, or one for each offset
     */
    public record Sent(long firstOffset, long lastOffset, List<Byte> types) {}

    /** Validates a member's acknowledgements for one partition, and merges adjacent ranges of the same type. */
    public static List<Acknowledgement> parse(List<Sent> ranges, boolean mayRenew) {
        var parsed = new ArrayList<Acknowledgement>();
        long end = 0;
        for (Sent range : ranges) {
            if (range.firstOffset() < end
                    || range.lastOffset() < range.firstOffset()
                    || range.lastOffset() == Long.MAX_VALUE) {
                throw new InvalidRequestException("Acknowledge ranges of offsets in ascending order, with no overlap.");
            }
            end = range.lastOffset() + 1;
            int count = range.types().size();
            if (count != 1 && count != end - range.firstOffset()) {
                throw new InvalidRequestException(
                        "Give one type of acknowledgement for a range, or one for each of its offsets.");
            }
            for (int i = 0; i < count; i++) {
                long first = range.firstOffset() + i;
                append(
                        parsed,
                        new Acknowledgement(
                                first,
                                count == 1 ? end : first + 1,
                                typeOf(range.types().get(i), mayRenew)));
            }
        }
        return parsed;
    }

    private static AcknowledgeType typeOf(byte id, boolean mayRenew) {
        if (id < GAP || id > (mayRenew ? AcknowledgeType.RENEW : AcknowledgeType.REJECT).id) {
            throw new InvalidRequestException(
                    "Acknowledge with a type from 0 to 3, or renew with 4 and IsRenewAck. Found " + id + ".");
        }
        return id == GAP ? AcknowledgeType.ACCEPT : AcknowledgeType.forId(id);
    }

    private static void append(List<Acknowledgement> all, Acknowledgement next) {
        Acknowledgement last = all.isEmpty() ? null : all.get(all.size() - 1);
        if (last != null && last.end == next.first && last.type == next.type) {
            all.set(all.size() - 1, new Acknowledgement(last.first, next.end, next.type));
        } else {
            all.add(next);
        }
    }

    /**
     * The most ranges that these acknowledgements can change. Accepted records merge into one range. Other records keep
     * their delivery counts, so each may need its own range.
     */
    public static int maxRanges(List<Acknowledgement> all) {
        long ranges = 0;
        for (Acknowledgement each : all) {
            ranges += each.type == AcknowledgeType.ACCEPT ? 1 : Math.min(each.end - each.first, ShareRules.MAX_LOCKS);
        }
        return (int) Math.min(ranges, ShareRules.MAX_LOCKS);
    }
}
