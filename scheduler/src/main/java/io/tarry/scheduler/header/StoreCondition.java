package io.tarry.scheduler.header;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The value of {@code x-delay-if}, which says when a record with an id is stored. */
public enum StoreCondition {
    ALWAYS,
    /** Only if no record with its id is pending. */
    IF_ABSENT,
    /** Only if it replaces a pending record. */
    IF_PENDING;

    /** Returns the condition that a value of the header names, in any letter case. */
    public static Optional<StoreCondition> named(String text) {
        return Optional.ofNullable(
                Map.of("absent", IF_ABSENT, "pending", IF_PENDING).get(text.toLowerCase(Locale.ROOT)));
    }

    public boolean holds(boolean idIsPending) {
        return this == ALWAYS || idIsPending == (this == IF_PENDING);
    }
}
