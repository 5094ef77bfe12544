package io.tarry.scheduler.rule;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds time zones by name, and says when a local time comes in one. */
public final class LocalTimes {
    private LocalTimes() {}

    /** Returns the IANA zone with a name, in any letter case, or null if this node's time-zone data has none. */
    public static @Nullable ZoneId zoneNamed(String name) {
        String exact = ZoneNames.BY_LOWER_CASE.get(name.toLowerCase(Locale.ROOT));
        return exact == null ? null : ZoneId.of(exact);
    }

    /** A time that the clocks skip comes when they jump. A time that they repeat comes the first time. */
    public static Instant toInstant(LocalDateTime local, ZoneRules zone) {
        ZoneOffsetTransition change = zone.getTransition(local);
        return change != null && change.isGap() ? change.getInstant() : local.toInstant(zone.getOffset(local));
    }

    /** A class of its own, so that the time-zone data is loaded only when a record names a zone. */
    private static final class ZoneNames {
        static final Map<String, String> BY_LOWER_CASE = ZoneId.getAvailableZoneIds().stream()
                .collect(Collectors.toUnmodifiableMap(name -> name.toLowerCase(Locale.ROOT), name -> name));
    }
}
