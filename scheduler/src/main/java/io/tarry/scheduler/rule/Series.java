package io.tarry.scheduler.rule;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;

/**
 * The rule by which a record repeats, and the occurrence of it that is pending.
 *
 * <pre>
 * 0            8          16        24         32              36
 * | ruleTimeMs | spreadMs | untilMs | periodMs | offsetSeconds | cron | zone |
 * </pre>
 *
 * @param cron the text of a cron rule, or empty for a fixed rate
 * @param zone the name of the cron rule's time zone, or empty for UTC
 * @param offsetSeconds the zone's offset from UTC when the series was accepted, for a node that does not know the zone
 * @param periodMs the fixed rate, or 0 for a cron rule
 * @param untilMs no occurrence is due after this time
 */
public record Series(String cron, String zone, int offsetSeconds, long periodMs, long untilMs, Occurrence occurrence) {
    public static final long MIN_PERIOD_MS = 100;
    public static final long NO_END = Long.MAX_VALUE;

    /**
     * One occurrence of a series. It is due at the sum of its two parts, unless an operator has moved it.
     *
     * @param ruleTimeMs the time that the rule gives for it
     * @param spreadMs the wait that was drawn for the series when it was accepted, and that every occurrence gets
     */
    public record Occurrence(long ruleTimeMs, long spreadMs) {
        public long dueMs() {
            return ruleTimeMs + spreadMs;
        }
    }

    public static Series read(Decoder in) {
        var occurrence = new Occurrence(in.getLong(), in.getLong());
        long untilMs = in.getLong();
        long periodMs = in.getLong();
        int offsetSeconds = in.getInt();
        return new Series(in.getString(), in.getString(), offsetSeconds, periodMs, untilMs, occurrence);
    }

    public void write(Encoder out) {
        out.putLong(occurrence.ruleTimeMs())
                .putLong(occurrence.spreadMs())
                .putLong(untilMs)
                .putLong(periodMs);
        out.putInt(offsetSeconds).putString(cron).putString(zone);
    }

    Series at(long ruleTimeMs) {
        return new Series(
                cron, zone, offsetSeconds, periodMs, untilMs, new Occurrence(ruleTimeMs, occurrence.spreadMs()));
    }
}
