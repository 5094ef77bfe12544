package io.tarry.protocol.handler;

import java.util.List;

/**
 * The feature flags that ApiVersions reports, such as {@code transaction.version}.
 *
 * @param epoch increases whenever a level changes; -1 if there are no features
 */
public record Features(long epoch, List<Feature> features) {
    public static final Features NONE = new Features(-1, List.of());

    /** A feature that is supported from {@code minVersion} to {@code maxVersion}, and enabled at {@code level}. */
    public record Feature(String name, int minVersion, int maxVersion, int level) {}
}
